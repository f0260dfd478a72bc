"""Unicode can write "ä" as one code point or as two. Keyboards give the first, and some file systems the second."""

from unicodedata import combining, is_normalized, normalize

_ASCII = bytes(range(128))
_FEW_CAPITALS = 8


def composed(text: str) -> str:
    return normalize("NFC", text)


def folded(text: str) -> str:
    """The same for two texts that differ only in letter case, or in how their accents are written."""
    return text.lower() if text.isascii() else normalize("NFC", text.casefold())


def folded_utf8(texts: list[str]) -> bytes:
    """Each folded, with a zero byte between them. Folding bytes is many times quicker, so that is done if it can be."""
    joined = "\0".join(texts)
    data = joined.encode("utf-8", "surrogatepass")
    if joined.isascii():
        return data.lower()
    others = data.translate(None, _ASCII).decode("utf-8", "surrogatepass")
    letters = set(others)
    capitals = [letter for letter in letters if letter.casefold() != letter]
    if len(capitals) > _FEW_CAPITALS or any(map(combining, letters)) or not is_normalized("NFC", others):
        return "\0".join(map(folded, texts)).encode("utf-8", "surrogatepass")
    for letter in capitals:
        data = data.replace(letter.encode(), folded(letter).encode())
    return data.lower()


def spellings(text: str) -> list[str]:
    return list(dict.fromkeys([text, composed(text), normalize("NFD", text)]))
