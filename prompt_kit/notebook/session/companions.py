"""Finds the files that go with a notebook, such as its snapshots, even after it was renamed or moved."""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...clients.processes import typed
from ...runtime.kit_error import KitError
from .notebook import notebook_file
from .notebook_names import notebooks_in
from .session import Session


def companion(session: Session, suffix: str, option: str, option_suffix: str) -> Path:
    """The file with the notebook's name, or else the only one about its prompts whose own notebook is gone.

    `option` lets the author choose, by naming a file that ends in `option_suffix`.
    """
    notebook, prompts = notebook_file(session), session.registry.prompts.keys()
    own = (notebook or session.registry.folder.here("notebook.ipynb")).with_suffix(suffix)
    if own.exists():
        return own
    found, is_certain = [], True
    for path in _candidates(own.parent, session.registry.folder.path, suffix):
        held = _prompts_in(path)
        if held and held.isdisjoint(prompts):
            continue
        owner = notebooks_in(path.parent).get(path.name.removesuffix(suffix))
        if owner is None:  # Unless the notebook was copied or split, only one is left without a file.
            heirs = {stem for stem, text in notebooks_in(own.parent).items() if _defines(text, held)}
            heirs = {stem for stem in heirs if not own.with_name(stem + suffix).exists()}
            found.append(path)
            is_certain &= heirs <= {notebook.stem} if notebook else len(heirs) <= 1
        elif path.parent == own.parent.resolve() and (
            (held and not _defines(owner, held))  # Another notebook has taken the old name.
            or (_defines(owner, prompts) and (not notebook or _is_text_copy(path, suffix, notebook)))
        ):
            found.append(path)
            is_certain = False
    if len(found) <= 1 and is_certain:
        return found[0] if found else own
    names = " or ".join(os.path.relpath(each, own.parent.resolve()) for each in found)
    if notebook:
        start = f"{option} {typed(notebook.with_suffix(option_suffix))}"
        raise KitError(
            f"There is no {own.name}, and the kit cannot tell whether {names} is this notebook's. "
            f"If so, rename that file to {own.name}. If not, run this once with `--update {start}`."
        )
    raise KitError(
        f"This kernel does not know its notebook's name, so it cannot tell whether {names} is that notebook's. "
        f"Add `{option} NAME{option_suffix}`, where NAME is the notebook's."
    )


def _is_text_copy(path: Path, suffix: str, notebook: Path) -> bool:
    """The file's name may live on only in a text copy of this notebook, made before it was renamed."""
    return notebook.suffix == ".ipynb" and not path.with_name(path.name.removesuffix(suffix) + ".ipynb").exists()


def _candidates(folder: Path, first_folder: Path, suffix: str) -> list[Path]:
    """A notebook that was moved left its files where its kernel started, or somewhere in its repository."""
    paths = [*folder.glob(f"*{suffix}"), *first_folder.glob(f"*{suffix}")]
    with suppress(OSError):
        listed = subprocess.run(["git", "ls-files", "-z", f":/*{suffix}"], cwd=folder, capture_output=True).stdout
        elsewhere = (folder / os.fsdecode(each) for each in listed.split(b"\0") if each)
        paths += filter(_prompts_in, elsewhere)
    return sorted({each.parent.resolve() / each.name for each in paths if each.is_file()})


def _prompts_in(path: Path) -> set[str]:
    """None are known of a damaged file, or of a record in which no run has ended."""
    try:
        if path.suffix == ".jsonl":
            return set(re.findall(r'"prompt": ?"([^"]+)"', path.read_text("utf-8")))
        return set(json.loads(path.read_bytes())["prompts"])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return set()


def _defines(text: str, prompts: Iterable[str]) -> bool:
    """By the look of it, since that notebook is not running."""
    named = re.findall(r"""(?:%%prompt +|def +|["'])([\w.-]+)""", text)
    return not {each.replace("_", "-") for each in named}.isdisjoint(each.replace("_", "-") for each in prompts)
