"""Imports prompt files, exports them, and compares what a real client is served with each source.

    python tests/tools/compare_import.py PATH...

The expected text is worked out here from the formats' own rules. Nothing of the importer's is used but its report,
which says what name each source got.
"""

import csv
import io
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import anyio
from mcp import MCPError
from servers import connected
from tqdm import tqdm

SUFFIXES = {".md", ".markdown", ".txt", ".toml", ".csv", ".tsv"}
MARK = "\ue000{}\ue001"
ANY_MARK = MARK.format(r"\d+")
APPENDED = "\n\nARGUMENTS: "


@dataclass
class Gap:
    """A placeholder, or the user's text that the source tool appends after `lead`."""

    key: str
    default: str | None = ""
    lead: str = ""
    or_text: str = ""
    """A `$1` may be served as it is. Whether it should be is a judgement, which the report states."""


def trimmed(text):
    lines = text.split("\n")
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""


def without_front_matter(text):
    lines = trimmed(text).split("\n")
    rules = [index for index, line in enumerate(lines) if line.rstrip() == "---"]
    if len(rules) < 2 or rules[0]:
        return text, ""
    settings = [line for line in lines[1 : rules[1]] if line.strip() and not line.startswith("#")]
    if settings and not re.match(r"""\s*["']?[\w-]+["']?\s*:(?!//)""", settings[0]):
        return text, ""
    return "\n".join(lines[rules[1] + 1 :]), "\n".join(settings)


def between(text, gap_for):
    """Text and gaps. `gap_for` gives None for what only looks like a placeholder."""
    first, *chunks = trimmed(text).split("${")
    pieces = [first]
    for chunk in chunks:
        closed = re.match(r"((?:[^{}]|\{[^{}]*\})*+)\}", chunk)
        gap = closed and gap_for(closed[1])
        pieces += [gap, chunk[closed.end() :]] if gap else ["${" + chunk]
    return pieces


def keys(pieces):
    return {piece.key for piece in pieces if isinstance(piece, Gap)}


def variable(inside, separator):
    name, has_default, default = inside.partition(separator)
    if "\n" not in name and any(map(str.isalnum, name)):
        return Gap(f"variable {name.strip()}", default.strip() if has_default else None)
    return None


def listed_names(listing):
    if ":" not in listing:
        return re.findall(r"[^\W\d][\w-]*", listing)
    entries = re.findall(r"^([ -]*)([\w-]+): *[\"']?([\w-]*)", listing, re.MULTILINE)
    outermost = [key for indent, key, _ in entries if indent == entries[0][0]]
    return [value for _, key, value in entries if key == "name"] or outermost


def claude(text):
    body, settings = without_front_matter(text)
    listed = re.search(r"^arguments:(.*(?:\n[ -].*)*)", settings, re.MULTILINE)
    names = listed_names(listed[1]) if listed else []
    first, *chunks = trimmed(body).split("$")
    pieces = [first]
    for chunk in chunks:
        word = re.match("|".join([r"ARGUMENTS\[\d+\]", *(rf"{name}\b" for name in ["ARGUMENTS", *names])]), chunk, re.A)
        if (word or re.match("[0-9]", chunk)) and pieces[-1].endswith("\\") and not pieces[-1].endswith("\\\\"):
            pieces[-1] = f"{pieces[-1][:-1]}${chunk}"
        elif re.match(r"\d\b(?![.,]\d)", chunk, re.A):
            pieces += [Gap(f"ARGUMENTS[{chunk[0]}]", or_text=f"${chunk[0]}"), chunk[1:]]
        elif not word:
            pieces[-1] += f"${chunk}"
        else:
            key = f"ARGUMENTS[{names.index(word[0])}]" if word[0] in names else word[0]
            pieces += [Gap(key), chunk[word.end() :]]
    return [*pieces, Gap("typed", lead=APPENDED)]


def settled(pieces, filled):
    """Each `$1` as text or as a gap, whichever was served. Text is appended only to a command with no gap."""
    results, position = [], 0
    for piece in pieces:
        if isinstance(piece, Gap) and piece.lead == APPENDED and keys(results):
            continue
        is_text = isinstance(piece, Gap) and piece.or_text and filled.startswith(piece.or_text, position)
        results.append(piece.or_text if is_text else piece)
        if isinstance(results[-1], str):
            position += len(results[-1])
        elif marks := re.compile(rf"{ANY_MARK}( {ANY_MARK})*" if piece.key == "ARGUMENTS" else ANY_MARK).match(
            filled, position
        ):
            position = marks.end()
    return results


def copilot(text):
    def gap_for(inside):
        if inside in ("file", "selection"):
            return Gap(inside)
        kind, _, rest = inside.partition(":")
        if kind != "input" or "\n" in rest or re.match(r"\s*([-=+?]|\d+(:|$))|[^:|]*\{", rest):
            return None
        name = rest.partition(":")[0]
        return variable(rest if "|" in name else name, "|")

    pieces = between(without_front_matter(text)[0], gap_for)
    return pieces if keys(pieces) - {"file", "selection"} else [*pieces, Gap("typed", lead="\n\n")]


def gemini(text):
    first, *rests = trimmed(tomllib.loads(text)["prompt"]).split("{{args}}")
    return [first, *([piece for rest in rests for piece in (Gap("args"), rest)] or [Gap("args", lead="\n\n")])]


def fabric(text):
    pieces = re.split(r"\{\{(\w[\w-]*)\}\}", trimmed(text))
    pieces[1::2] = [Gap(word, "" if word == "input" else None) for word in pieces[1::2]]
    return pieces if "input" in keys(pieces) else [*pieces, Gap("input", lead="\n")]


def csv_rows(text):
    """By the line at which each starts."""
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.partition("\n")[0].count))
    column = [name.strip().lower() for name in next(reader)].index("prompt")
    rows, line = {}, reader.line_num + 1
    for cells in reader:
        if "".join(cells).strip():
            prompt = "".join(cells[column : column + 1])
            rows[line] = between(prompt, lambda inside: "{" not in inside and variable(inside, ":"))
        line = reader.line_num + 1
    return rows


def sources(path):
    """Each prompt of a file, by its place as the report writes it."""
    text, name = path.read_text("utf-8-sig"), path.name.lower()
    if name.endswith((".csv", ".tsv")):
        return {f"{path}, line {line}": pieces for line, pieces in csv_rows(text).items()}
    readers = {".toml": gemini, ".prompt.md": copilot}
    read = next((readers[ending] for ending in readers if name.endswith(ending)), claude)
    is_pattern = name == "system.md" and not re.search(
        r"/commands/([^/]+/)?[^/]+$|/\.claude/commands/", path.absolute().as_posix()
    )
    return {str(path): (fabric if is_pattern else read)(text)}


def difference(pieces, filled, bare):
    """`filled` was served with a mark for each argument, and `bare` with marks for the required ones only."""
    pieces, marks, position = settled(pieces, filled), {}, 0
    every_mark = " ".join(MARK.format(index) for index in range(len(set(re.findall(ANY_MARK, filled)))))
    for piece in pieces:
        text = piece if isinstance(piece, str) else piece.lead
        if not filled.startswith(text, position):
            at = next(index for index, each in enumerate(text) if not filled.startswith(each, position + index))
            return f"expected {text[at : at + 60]!r}, served {filled[position + at : position + at + 60]!r}"
        position += len(text)
        if isinstance(piece, Gap):
            mark = re.compile(every_mark if piece.key == "ARGUMENTS" else ANY_MARK).match(filled, position)
            if not mark or marks.setdefault(piece.key, mark[0]) != mark[0]:
                return f"{piece.key} is not filled by one argument"
            position = mark.end()
    if filled[position:] or len(set(marks.values())) < len(marks):
        return "it has extra text, or two placeholders share an argument"
    gaps = [piece for piece in reversed(pieces) if isinstance(piece, Gap)]
    unfilled = marks | {gap.key: gap.default for gap in gaps if gap.default is not None}
    expected = "".join(
        piece if isinstance(piece, str) else unfilled[piece.key] if piece.default is None else piece.default
        for piece in pieces
    )
    return None if bare == trimmed(expected) else "it differs when only the required arguments are given"


def listing_faults(prompt):
    optional = [not each.required for each in prompt.arguments or []]
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", prompt.name):
        yield "some clients would rewrite its name"
    if not prompt.description:
        yield "it has no description"
    if optional != sorted(optional):
        yield "an optional argument comes before a required one"


async def served(server):
    async def text(name, arguments):
        try:
            return "".join(each.content.text for each in (await client.get_prompt(name, arguments)).messages)
        except MCPError as error:
            return f"error: {error.message}"

    texts, faults = {}, []
    async with connected(server) as client:
        for prompt in tqdm((await client.list_prompts()).prompts, "Fetching", leave=False, disable=None):
            arguments = prompt.arguments or []
            marks = {each.name: MARK.format(index) for index, each in enumerate(arguments)}
            required = {each.name: marks[each.name] for each in arguments if each.required}
            texts[prompt.name] = await text(prompt.name, marks), await text(prompt.name, required)
            faults += [f"{prompt.name}: {fault}" for fault in listing_faults(prompt)]
    return texts, faults


def prompt_kit(*words):
    done = subprocess.run([sys.executable, "-m", "prompt_kit", *words], stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{done.stdout}prompt-kit {words[0]} failed.")
    return done.stdout


def section(report, title):
    return f"\n{report}".partition(f"\n{title}:\n")[2].partition("\n\n")[0]


def main(paths):
    """Gives 0 if every source was either served intact or reported as skipped."""
    with tempfile.TemporaryDirectory() as scratch:
        notebook, server = Path(scratch, "imported.ipynb"), Path(scratch, "server.py")
        report = prompt_kit("import", *paths, "-o", notebook)
        prompt_kit("export", notebook, "-o", server)
        texts, faults = anyio.run(served, server)
    names = {place: name for name, place in re.findall(r"^  (\S+) from (.+)", section(report, "Imported"), re.M)}
    skipped = set(re.findall(r"^  (\S.*)", section(report, "Skipped"), re.M))
    files = {file for path in paths for file in ([path] if path.is_file() else path.rglob("*")) if file.is_file()}
    intact = 0
    for file in sorted(file for file in files if file.suffix.lower() in SUFFIXES):
        if str(file) not in names and skipped & {str(file), *map(str, file.parents)}:
            continue
        for place, pieces in sources(file).items():
            if place not in skipped:
                name = names.get(" ".join(place.split()))
                fault = difference(pieces, *texts[name]) if name in texts else "neither served nor reported"
                faults += [f"{place}: {fault}"] if fault else []
                intact += not fault
    summary = f"{intact} of {len(texts)} served prompts are intact; {len(faults)} faults; {len(skipped)} skipped."
    print("\n".join(filter(None, [section(report, "Skipped"), *faults, summary])))
    return int(bool(faults) or intact != len(texts))


if __name__ == "__main__":
    sys.exit(main([Path(word) for word in sys.argv[1:]]) if sys.argv[1:] else __doc__)
