"""The names that a notebook's file can have."""

from pathlib import Path

TEXT_SUFFIXES = (".py", ".md", ".markdown", ".myst", ".mystnb", ".mnb", ".Rmd", ".qmd")
"""Those of Jupytext's formats that can hold Python."""
EXPORTS_START = "# Written by prompt_kit"


def has_notebook(folder: Path, stem: str) -> bool:
    """An export or a page of prose may have a notebook's name too."""
    files = filter(Path.is_file, (folder / f"{stem}{suffix}" for suffix in TEXT_SUFFIXES))
    texts = (each.read_text("utf-8-sig", "replace") for each in files)
    return (folder / f"{stem}.ipynb").exists() or any(
        ("prompt_kit" in text or "%%prompt" in text) and not text.startswith(EXPORTS_START) for text in texts
    )
