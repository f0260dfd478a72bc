"""The top of an exported module: its stamp, what it needs installed, and the facts that the kit reads back."""

import hashlib
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field

from ...notebook.syntax.literals import toml_string

_BLOCK = re.compile(r"^# /// script\n((?:#.*\n)+?)# ///$", re.MULTILINE)
PACKAGE = "prompt_kit"
"""In an export, this name stands for the kit."""
FORMAT = 4
PACKAGE_FORMAT = 1
STAMP = re.compile(rb"# Written by prompt_kit \(format \d+, checksum (\w+)\)\..*\n")


@dataclass
class ExportFacts:
    """Its `[tool.prompt-kit]` table, which a module has in its header and a package in its pyproject.toml."""

    notebooks: list[str] = field(default_factory=list)
    """Less one whose kernel did not know its name."""
    notebook_folder: str = "."
    """As seen from the exported file."""
    environment: list[str] = field(default_factory=list)
    """The variables that it reads."""
    required: list[str] = field(default_factory=list)
    """Those among them that it cannot do without."""
    python: str = field(default=">=3.11", compare=False)
    """The versions that it runs on. This is written, and not read back."""

    @property
    def notebook(self) -> str:
        return ", ".join(self.notebooks)


def header_text(packages: list[str], facts: ExportFacts) -> str:
    lines = [
        "/// script",
        f"requires-python = {toml_string(facts.python)}",
        "dependencies = [",
        *(f"    {toml_string(package)}," for package in packages),
        "]",
        "[tool.prompt-kit]",
        f"notebook = {toml_string(facts.notebook)}",
        f"notebook-folder = {toml_string(facts.notebook_folder)}",
        f"environment = [{', '.join(map(toml_string, facts.environment))}]",
        f"required = [{', '.join(map(toml_string, facts.required))}]",
        "///",
    ]
    return "".join(f"# {line}\n" for line in lines)


def read_facts(source: str) -> ExportFacts | None:
    """None for a file that is no export, or is one of the first two formats."""
    block = _BLOCK.search(source)
    return facts_in(re.sub(r"(?m)^# ?", "", block[1])) if block else None


def facts_in(toml: str) -> ExportFacts | None:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        table = tomllib.loads(toml)["tool"]["prompt-kit"]
        names = table["notebooks"] if "notebooks" in table else table["notebook"].split(", ")
        environment, required = ([*map(str, table[key])] for key in ("environment", "required"))
        return ExportFacts([*filter(None, names)], table.get("notebook-folder", "."), environment, required)
    return None


def stamped(source: str) -> bytes:
    body = source.encode()
    stamp = f"# Written by prompt_kit (format {FORMAT}, checksum {_checksum(body)}). Edit the notebook.\n\n"
    return stamp.encode() + body


def is_untouched(contents: bytes) -> bool:
    stamp = STAMP.match(contents)
    return stamp is not None and stamp[1].decode() == _checksum(contents[stamp.end() :])


def _checksum(body: bytes) -> str:
    return hashlib.sha256(body.strip()).hexdigest()[:16]
