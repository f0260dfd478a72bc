"""Unicode can write "ä" as one code point or as two. Keyboards give the first, and some file systems the second."""

from unicodedata import normalize


def composed(text: str) -> str:
    return normalize("NFC", text)


def folded(text: str) -> str:
    """The same for two texts that differ only in letter case, or in how their accents are written."""
    return text.lower() if text.isascii() else normalize("NFC", text.casefold())


def spellings(text: str) -> list[str]:
    return list(dict.fromkeys([text, composed(text), normalize("NFD", text)]))
