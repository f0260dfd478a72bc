"""Which URLs may go into a client's settings. A message repeats a URL only once it is known to hold no secret."""

import re
from urllib.parse import SplitResult, parse_qsl, urlsplit

from ..checks.secrets import SecretFinder
from ..notebook.syntax.magic_line import UsageError
from ..runtime.serving.http.addresses import is_this_machine

_GIT_SCHEMES = ("git+https", "git+http", "git+ssh", "git+file")
_GIT_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
_SECRET_PARAMETER = re.compile(r"(token|key|secret|password|auth|authorization|sig|signature)$", re.IGNORECASE)
_LIKE_A_URL = re.compile(r"[A-Za-z][\w+.-]+://|git\+|[^/\\\s]+@[\w.-]+[:/]|[\w.-]{2,}:\d+(/|$)")


def is_like_a_url(target: str) -> bool:
    """Also `git@host:team/prompts` and `localhost:8000`, which get a message with the fix."""
    return bool(_LIKE_A_URL.match(target))


def checked_url(url: str) -> SplitResult:
    """A repository's, or a running server's."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise UsageError("The URL's host or port cannot be read. If it holds a password, leave that out.") from None
    is_git = parts.scheme.startswith("git+")
    if holds_secret(url):
        fix = (
            "Git signs in by its credential helper or an ssh key" if is_git else "a note then says how to give a token"
        )
        raise UsageError(f"The URL holds a login or a token, and settings are often shared. Leave that out: {fix}.")
    is_whole = parts.path if parts.scheme == "git+file" else parts.hostname
    if parts.scheme not in (*_GIT_SCHEMES, "https", "http") or not is_whole:
        forms = "git+https://HOST/TEAM/NAME, git+ssh://git@HOST/TEAM/NAME or git+file:///FOLDER"
        raise UsageError(f"Write a server's URL as https://HOST/mcp, and a repository's as {forms}.")
    if re.search(r"\s", url):
        raise UsageError("A URL cannot hold a space. Write it as %20.")
    if parts.scheme.endswith("http") and not is_on_loopback(parts):
        raise UsageError("Plain http is for this machine only, since others can read and change it. Use https.")
    if not is_git:
        _refuse_repository(url, parts)
    return parts


def is_on_loopback(parts: SplitResult) -> bool:
    return is_this_machine(parts.hostname or "")


def name_in(parts: SplitResult) -> str:
    """`team` for https://mcp.team.example/mcp."""
    labels = [each for each in (parts.hostname or "").split(".") if each not in ("www", "mcp", "api", "localhost")]
    return labels[0] if labels and labels[0][:1].isalpha() and ":" not in labels[0] else "prompts"


def holds_secret(url: str) -> bool:
    parts = urlsplit(url)
    # A token often stands where the user's name would. For ssh, that is only ever a name.
    has_login = parts.password is not None or (parts.username is not None and not parts.scheme.endswith("ssh"))
    has_parameter = any(_SECRET_PARAMETER.search(name) for name, _ in parse_qsl(f"{parts.query}&{parts.fragment}"))
    return has_login or has_parameter or any(SecretFinder().find(url))


def _refuse_repository(url: str, parts: SplitResult) -> None:
    path = parts.path.rstrip("/")
    if re.search(r"\.git(@|$)", path) or (parts.hostname in _GIT_HOSTS and not path.endswith("/mcp")):
        if page := re.fullmatch(r"(.+?)(?:/-)?/tree/([^/]+)/?(.*)", path):
            url = f"https://{parts.netloc}{page[1]}@{page[2]}" + (page[3] and f"#subdirectory={page[3]}")
        raise UsageError(f"That is a Git repository, not a running server. For the package in it, give git+{url}")
