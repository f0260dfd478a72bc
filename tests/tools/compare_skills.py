"""Imports skills and Claude Code commands, exports them as skills, and lists each that did not come back as it went in.

python tests/tools/compare_skills.py PATH ...
"""

import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from prompt_kit.cli import main
from prompt_kit.importers.discovery import find
from prompt_kit.importers.importing import import_prompts


def parts_of(file):
    """Its front matter, or None if that is not YAML, and its text."""
    text = file.read_text("utf-8-sig")
    found = re.match(r"(?s)\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", text, re.MULTILINE)
    try:
        settings = (yaml.safe_load(found[1]) or {}) if found else {}
    except yaml.YAMLError:
        settings = None
    return settings, (found[2] if found else text).strip()


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path != folder / "SKILL.md")
    return {str(path.relative_to(folder)): (path.read_bytes(), os.access(path, os.X_OK)) for path in files}


def differences(source, copy):
    (settings, text), (new_settings, new_text) = parts_of(source), parts_of(copy)
    if text != new_text:
        yield "text"
    if settings is None:  # Each entry is then compared as a line of text.
        lines = re.findall(r"(?m)^([\w-]+): *(.*)", source.read_text("utf-8-sig").split("\n---")[0])
        settings = {key: value.strip("\"' ") for key, value in lines}
        new_settings = {key: f"[{one[0]}]" if isinstance(one, list) else one for key, one in new_settings.items()}
    for key, value in settings.items() if isinstance(settings, dict) else ():
        new = new_settings.get(key)
        if new != value and not (isinstance(value, str) and str(new).strip() == value.strip()):
            yield f"{key}: {value!r:.60} became {new!r:.60}"
    if isinstance(settings, dict) and (added := new_settings.keys() - settings.keys() - {"name", "description"}):
        yield f"added {added}"
    if source.name == "SKILL.md" and (old := files_in(source.parent)) != (new := files_in(copy.parent)):
        yield f"files: {sorted(name for name in {*old, *new} if old.get(name) != new.get(name))[:5]}"


def compare(paths, folder):
    """Each skill and each command, which is a Markdown file below a `commands` folder, with its differences."""
    files = [each.path for each in find(paths, None).files if each.format.name in ("skill", "claude")]
    paths = [each.parent for each in files if each.name == "SKILL.md"]
    paths += [each for each in files if "commands" in each.parts and each.name != "SKILL.md"]
    notebook = folder / "imported.ipynb"
    report = import_prompts(paths, notebook, given_format=None, positional=None, force=True)
    if main(["export", str(notebook), "--as", "skills", "-o", str(folder / "skills")]):
        raise SystemExit(1)
    given = {each.file.path: (each.found.skill or {}).get("name", each.name) for each in report.prompts}
    names = {path: "-".join(re.findall("[a-z0-9]+", name.lower())) for path, name in given.items()}
    return {path: list(differences(path, folder / "skills" / name / "SKILL.md")) for path, name in names.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        found = compare(list(map(Path, sys.argv[1:])), Path(temporary))
    for path, each in found.items():
        print(f"{path}: {'; '.join(each)}\n" if each else "", end="")
    print(dict(Counter("changed" if each else "the same" for each in found.values())))
