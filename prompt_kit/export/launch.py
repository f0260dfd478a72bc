"""Reads from an exported file how a client should start it."""

import ast
import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..clients.settings import Launch, entry_name, not_inherited
from ..runtime.kit_error import KitError
from ..selection.environment import VariableUse, variable_use
from ..selection.imports import imported_by
from ..selection.magics import parse_quietly
from .writing.header import read_facts


def launch_of_file(server: Path) -> Launch:
    """Reads the file and does not run it. Clients start servers from any folder, so every path is absolute."""
    try:
        source = server.read_text(encoding="utf-8-sig")
        facts, module = read_facts(source), parse_quietly(source)
    except OSError as error:
        raise KitError(f"{server} cannot be read: {error.strerror}. Export the server first.") from None
    except (SyntaxError, ValueError):
        facts = None
    if not facts:
        export = shlex.join(["prompt-kit", "export", str(server), "-o", "server.py"])
        fix = f"Give the .py file that export wrote. If this is the notebook, run `{export}`."
        raise KitError(f"{server.name} is not an exported server. {fix}")
    name = server.stem
    for node in ast.walk(module):
        match node:
            case ast.Assign([ast.Attribute(ast.Name("kit"), "name")], ast.Constant(str(given))):
                name = given
    required = facts.required
    if not facts.lists_required:
        required = sorted(_required_by(module, server.parent / facts.notebook_folder).intersection(facts.environment))
    # The interpreter is not resolved: a virtual environment's is a link, and its target lacks the packages.
    launch = launch_with(name, [sys.executable, str(server.resolve())], facts.environment, required)
    return replace(launch, can_relay=facts.lists_required)


def launch_with(name: str, command: list[str], environment: list[str], required: list[str]) -> Launch:
    optional = [each for each in environment if each not in required]
    return Launch(entry_name(name), command, not_inherited(required), not_inherited(optional))


def _required_by(module: ast.Module, root: Path) -> set[str]:
    """For the earlier formats, from the file's code and the modules beside its notebook."""
    use, pending, seen = VariableUse(), [module], set[str]()
    while pending:
        nodes = list(ast.walk(code := pending.pop()))
        use.add(variable_use([code], nodes))
        for name in {name for node in nodes for name in imported_by(node)} - seen:
            seen.add(name)
            for file in [root / f"{name}.py", *(root / name).rglob("*.py")]:
                with suppress(OSError, SyntaxError, ValueError):
                    pending.append(parse_quietly(file.read_bytes()))
    # There is no telling what a .env file gives, and an entry in the settings would hide its value.
    return set() if "dotenv" in seen else use.required
