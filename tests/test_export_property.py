"""No export is accepted that answers differently from its kernel, however the notebook was run.

For a longer run, which prints the share refused:
PROMPT_KIT_NOTEBOOKS=110 pytest -s tests/test_export_property.py
"""

import inspect
import os
import random
from collections import Counter

import pytest
from servers import imported

NOTEBOOKS = int(os.environ.get("PROMPT_KIT_NOTEBOOKS", "14"))
STEPS = 14
LISTS = ["A", "B", "C"]

FIRST_CELL = """from prompt_kit import kit
A, B, C = ['a'], ['b'], ['c']
TABLE = {'k': ['t']}
def view():
    return list(A)
def fill(items, word):
    items.append(word)
"""
# {x} and {y} are lists, and {w} is a word that no other statement has.
DIRECT = [
    "{x} = [{w}]",
    "{x} = {y} + [{w}]",
    "{x}, {y} = {y}, {x}",
    "{x} += [{w}]",
    "{x}.append({w})",
    "{x}.reverse()",
    "{x}[:1] = [{w}]",
    "del {x}[1:]",
    "del {x}\n{x} = [{w}]",
    "TABLE[{w}] = list({x})",
    "TABLE['k'].append({w})",
    "for item in {y}[:2]:\n    print(item)\n    {x}.append(item + {w})",
    "if len({y}) % 2:\n    {x} = [{w}]",
    "try:\n    {x} = [{y}[2]]\nexcept IndexError:\n    {x} = [{w}]",
    "def view():\n    return {x} + [{w}]",
    "def view(fixed=tuple({x})):\n    return [*fixed, *{y}]",
    "{x} = view()",
    "scratch = len({x})\nprint({x})",
    "{x}.append({w})\n1 / 0\n{x}.clear()",
]
INDIRECT = [
    "{x} = {y}",
    "other = {x}\nother.append({w})",
    "TABLE['k'] = {x}",
    "fill({x}, {w})",
    "def reset():\n    global {x}\n    {x} = [{w}]\nreset()",
    "for each in ({x}, {y}):\n    each.append({w})",
    "print({x}.append({w}))",
    "def view(held={x}):\n    return list(held)",
    "del {x}",
]
# Each has the one example n=1. No example reaches what n=2 shows.
PROMPTS = [
    "%%prompt {p} n=1 --quiet\nn: int\nglobal {x}, {y}\n---\n{w} {{{{ {x} if n == 1 else {y} }}}}",
    "%%prompt {p} n=1 --quiet\nn: int\nglobal view, TABLE\n---\n{w} {{{{ view() if n == 1 else TABLE }}}}",
    "@kit.prompt(examples=[{{'n': 1}}])\ndef {p}(n: int):\n    return {w} + repr({x} if n == 1 else view())",
    "kit.add_template('{p}', {w} + '{{{{ T }}}}', arguments={{'n': int}}, globals={{'T': {x}}}, examples=[{{'n': 1}}])",
]


def answers(kit):
    """Runs in the kernel too. It goes past `kit.get`, which would tell the export what to compare."""
    from mcp import MCPError

    from prompt_kit.runtime.collection import handlers_of

    request, found = handlers_of(kit).request, {}
    for prompt in request("prompts/list")["prompts"]:
        for n in "12":
            try:
                found[prompt["name"], n] = request("prompts/get", {"name": prompt["name"], "arguments": {"n": n}})
            except MCPError as error:
                found[prompt["name"], n] = error.code
    return found


class Author:
    def __init__(self, kernel, seed, statements):
        self._kernel, self._chance, self._statements = kernel, random.Random(seed), statements
        self._cells, self._deleted = {}, []
        self.history = []

    def work(self):
        self._run("first", FIRST_CELL)
        self._run("prompt", self._filled(PROMPTS))
        for step in range(STEPS):
            action = self._chance.choices(["add", "rerun", "edit", "delete"], [5, 2, 2, 1])[0]
            cell = self._chance.choice(list(self._cells))
            if action == "rerun":
                self._run(cell, self._cells[cell])
            elif action == "delete" and cell != "first":
                self._deleted.append(cell)
                del self._cells[cell]
            else:
                self._run(cell if action == "edit" and cell != "first" else f"new{step}", self._new_source())
        self._run("last", self._filled(PROMPTS))

    def _new_source(self):
        if self._chance.random() < 0.2:
            return self._filled(PROMPTS)
        return "\n".join(self._filled(self._statements) for _ in range(self._chance.randint(1, 3)))

    def _filled(self, forms):
        x, y = self._chance.sample(LISTS, 2)
        word = repr(f"w{self._chance.getrandbits(24):x}")
        return self._chance.choice(forms).format(x=x, y=y, w=word, p=self._chance.choice("pqr"))

    def _run(self, cell, source):
        self._cells[cell] = source
        self.history.append(f"# cell {cell}, deleted {self._deleted}\n{source}")
        self._kernel.attempt(source, cell_id=cell, deleted=self._deleted)
        self._deleted = []


@pytest.fixture(scope="module")
def tally():
    built, refused = Counter(), Counter()
    yield built, refused
    for kind, count in built.items():
        print(f"\n{kind} changes: {refused[kind]} of {count} notebooks refused", end="")


@pytest.mark.parametrize("seed", range(NOTEBOOKS))
def test_an_accepted_export_answers_as_its_kernel_does(notebook, folder, tally, seed):
    kind, statements = ("Direct and indirect", DIRECT + INDIRECT) if seed % 2 else ("Only direct", DIRECT)
    author = Author(notebook, seed, statements)
    author.work()
    notebook.run(inspect.getsource(answers), silent=True)
    expected = notebook.value("answers(kit)")
    error = notebook.attempt("%prompt export server.py").error
    built, refused = tally
    built[kind] += 1
    refused[kind] += bool(error)
    story = "\n".join([*author.history, error or ""])
    if error:
        assert statements is not DIRECT, story
        assert ("in a fresh process" if expected else "has no prompts") in error, story
        assert not (folder / "server.py").exists()
    else:
        assert answers(imported(folder / "server.py").kit) == expected, story
