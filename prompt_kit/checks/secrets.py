"""Finds text that looks like a secret, and keeps it out of reports and snapshots."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

MASK = "‹secret›"

_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[A-Za-z0-9+/=\s]|\\n)*",
    "an AWS access key": r"A[KS]IA[0-9A-Z]{16}\b",
    "a GitHub token": r"gh[oprsu]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    "a GitLab token": r"glpat-[\w-]{20,}",
    "a Slack token": r"xox[abprs]-[\w-]{10,}",
    "a Google API key": r"AIza[\w-]{35}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{30,}",
    "an API key": r"(?:sk-|[rs]k_live_)(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}",
    "a JSON web token": r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
}
# At the start of a word, which in a literal or a URI may follow an escape. The look ahead only saves time.
_START = r"(?=[!-~]{10})(?:(?<![A-Za-z0-9-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_BY_SHAPE = re.compile(_START + "(?:{})".format("|".join(f"({shape})" for shape in _SHAPES.values())))
_IN_URL = re.compile(r"://[^\s/:@]{1,100}:(?!(?:pass(?:word)?|secret)@)([^\s/@{}<>$*]{6,200})@")
# With both letters and digits, which sets a value apart from a variable's name or a placeholder.
_LABELLED = re.compile(
    r"""(?=[ktspb])(?:(?:key|token|secret|password)["']?\]? *[:=] *["']?|bearer +)"""
    r"(?=[\w+/-]{0,200}\d)(?=[\w+/-]{0,200}[a-z])([\w+/-]{16,}+=*)(?![.(\[])",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"x{6}|0{8}|your[_-]|placeholder", re.IGNORECASE)
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,14}\d?|\d{1,4})(?:[-_/]|\Z)){3,}")
_CUT = re.compile(r"(?<![\w+/.-])(?=[\w+/.-]{0,200}\d)[\w+/.-]{8,200}+(?=…)")
_SECRET_VARIABLE = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD)$")


class SecretFinder:
    def __init__(self) -> None:
        self._spellings = {
            spelling: name
            for name, value in os.environ.items()
            if _SECRET_VARIABLE.search(name) and len(value) >= 12
            for spelling in (value, repr(value)[1:-1], repr(f'{value}"')[1:-2], quote(os.fsencode(value), safe=""))
        }
        """Each such variable's value: as it is, between either kind of quotes, and in a URI."""

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        """What each looks like, and where it starts and ends."""
        for value, name in self._spellings.items():
            yield from ((f"the value of {name}", *each.span()) for each in re.finditer(re.escape(value), text))
        kinds = list(_SHAPES)
        found = [(kinds[(each.lastindex or 1) - 1], *each.span()) for each in _BY_SHAPE.finditer(text)]
        found += [("a password in a URL", *each.span(1)) for each in _IN_URL.finditer(text)]
        found += [("a key or a password", *each.span(1)) for each in _LABELLED.finditer(text)]
        yield from (each for each in found if not _is_harmless(text, *each[1:]))

    def masked_in_report(self, text: str) -> str:
        """A report cuts long values short, and what is left of a secret no longer looks like one."""
        for spelling in self._spellings:
            for start in re.findall(f"{re.escape(spelling[:8])}[^…]*(?=…)", text):
                text = text.replace(f"{start}…", f"{MASK}…") if spelling.startswith(start) else text
        return _CUT.sub(MASK, self.masked(text))

    def masked(self, text: str) -> str:
        pieces, position = [], 0
        for start, end in sorted(each[1:] for each in self.find(text)):
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        return "".join(pieces) + text[position:]


def _is_harmless(text: str, start: int, end: int) -> bool:
    """A placeholder, or a name made of words such as `cache_key: user-profile-v2`. A password may be words."""
    is_password = re.search(r"(?i)password|secret|://|xox", text[max(start - 40, 0) : start + 3].rpartition("\n")[2])
    return bool(_PLACEHOLDER.search(text, start, end) or (_WORDS.fullmatch(text[start:end]) and not is_password))
