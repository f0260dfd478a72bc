"""No export is accepted that answers differently from its kernel, however the notebook was run.

For a longer run, which prints the share refused:
PROMPT_KIT_NOTEBOOKS=200 pytest -s tests/export/test_random_notebooks.py
"""

import ast
import inspect
import os
import random
import subprocess
import sys
from collections import Counter

import pytest

NOTEBOOKS = int(os.environ.get("PROMPT_KIT_NOTEBOOKS", "12"))
STEPS = 14
LISTS = ["A", "B", "C"]

FIRST_CELL = """from prompt_kit import kit
import decimal, os, random
import pandas as pd
kit.add_resource('pk://always', 'So that there is a server when every prompt has failed.')
A, B, C = ['a'], ['b'], ['c']
TABLE = {'k': ['t']}
frame = pd.DataFrame({'word': ['f', 'g'], 'n': [1, 2]})
numbers = iter(range(1000))
random.seed(0)
def view():
    return list(A)
def fill(items, word):
    items.append(word)
def make(items):
    def add(word):
        items.append(word)
    return add
add = make(B)
class Box:
    def __init__(self, items):
        self.items = items
    def put(self, word):
        self.items.append(word)
        return self
def register(function):
    TABLE[function()] = ['registered']
    return function
def rest():
    return [frame.to_csv(), frame.dtypes.to_string(), os.getenv('PK_WORD'), str(decimal.Decimal(2) / 3)]
"""
RESTORING = "__import__('os').environ.pop('PK_WORD', None); __import__('decimal').getcontext().prec = 28"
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
    "add = make({x})",
    "add({w})",
    "box = Box({x})\nsize = len(box.put({w}).items)",
    "@register\ndef entry():\n    return {w}",
    "for key, items in TABLE.items():\n    items.append({w})\n    print(key)",
    "[each.append({w}) for each in ({x}, {y})]",
    "skipped = next(numbers)",
    "{x}.append(str(next(numbers)))",
    "random.random()",
    "random.shuffle({x})",
    "{x} = [str(random.randrange(1000))]",
    "for table in [frame]:\n    table['n'] = table['n'].astype(float) + 1",
    "def label(table):\n    table.loc[0, 'word'] = {w}\nlabel(frame)",
    "frame.sort_values('word', ascending=False, inplace=True)",
    "frame = frame.assign(n=len({x}))",
    "part = frame[frame.n > 1].copy()\npart['n'] = 0",
    "os.environ['PK_WORD'] = {w}",
    "def configure():\n    os.environ.update(PK_WORD={w})\ndone = configure()",
    "decimal.getcontext().prec = 3 + len({x})",
    "%time {x}.append({w})",
]
# Each has the one example n=1. No example reaches what n=2 shows.
PROMPTS = [
    "%%prompt {p} n=1 --quiet\nn: int\nglobal {x}, {y}\n---\n{w} {{{{ {x} if n == 1 else {y} }}}}",
    "%%prompt {p} n=1 --quiet\nn: int\nglobal view, TABLE\n---\n{w} {{{{ view() if n == 1 else TABLE }}}}",
    "@kit.prompt(examples=[{{'n': 1}}])\ndef {p}(n: int):\n    return {w} + repr({x} if n == 1 else view())",
    "@kit.prompt(examples=[{{'n': 1}}])\ndef {p}(n: int):\n    return {w} if n == 1 else repr([rest(), {x}])",
    "kit.add_template('{p}', {w} + '{{{{ T }}}}', arguments={{'n': int}}, globals={{'T': {x}}}, examples=[{{'n': 1}}])",
]


def answers(kit):
    """Runs in the kernel too. It goes past `kit.get`, which would tell the export what to compare."""
    from mcp import MCPError

    request, found = kit._handlers.request, {}
    for prompt in request("prompts/list")["prompts"]:
        for n in "12":
            try:
                found[prompt["name"], n] = request("prompts/get", {"name": prompt["name"], "arguments": {"n": n}})
            except MCPError as error:
                found[prompt["name"], n] = error.code
    return found


class Author:
    def __init__(self, kernel, seed):
        self._kernel, self._chance = kernel, random.Random(seed)
        self._cells, self._deleted, self._failed = {}, [], set()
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
        self._deleted += sorted(self._failed)  # Or the export is refused, for their older text.
        self._run("last", self._filled(PROMPTS))

    def _new_source(self):
        if self._chance.random() < 0.2:
            return self._filled(PROMPTS)
        return "\n".join(self._filled(DIRECT + INDIRECT) for _ in range(self._chance.randint(1, 3)))

    def _filled(self, forms):
        x, y = self._chance.sample(LISTS, 2)
        word = repr(f"w{self._chance.getrandbits(24):x}")
        return self._chance.choice(forms).format(x=x, y=y, w=word, p=self._chance.choice("pqr"))

    def _run(self, cell, source):
        is_edit = self._cells.get(cell, source) != source
        self._cells[cell] = source
        self.history.append(f"# cell {cell}, deleted {self._deleted}\n{source}")
        if not self._kernel.attempt(source, cell_id=cell, deleted=self._deleted).error:
            self._failed.discard(cell)
        elif is_edit:
            self._failed.add(cell)
        self._deleted = []


@pytest.fixture(scope="module")
def tally():
    built, refused = Counter(), Counter()
    yield built, refused
    for kind, count in built.items():
        print(f"\n{kind}: {refused[kind]} of {count} notebooks refused", end="")


@pytest.mark.parametrize("seed", range(NOTEBOOKS))
def test_an_accepted_export_answers_as_its_kernel_does(notebook, folder, tally, seed):
    is_watched = seed % 4 != 3
    author = Author(notebook, seed)
    author.work()
    notebook.run(inspect.getsource(answers), silent=True)
    if not is_watched:
        notebook.forget_observations()
    expected = notebook.value("answers(kit)")
    # As in a terminal, where the last of two cells with one name counts.
    notebook.run("get_ipython().prompt_kit_magics.session.ownership.refuse_clashes = lambda: None", silent=True)
    error = notebook.attempt("%prompt export server.py").error
    notebook.run(RESTORING, silent=True)
    built, refused = tally
    kind = "Watched" if is_watched else "Read from the source alone"
    built[kind] += 1
    refused[kind] += bool(error)
    story = "\n".join([*author.history, error or ""])
    if error:
        is_explained = "in a fresh process" in error or "failed when they last ran" in error
        assert is_explained and "PROMPT_KIT_NOTEBOOKS" in os.environ, story
        assert not (folder / "server.py").exists()
        print(f"\nSeed {seed}: {error}")
    else:
        code = f"import sys\nsys.path.insert(0, sys.argv[1])\nimport server\n{inspect.getsource(answers)}"
        command = [sys.executable, "-c", code + "print(answers(server.kit))", folder]
        done = subprocess.run(command, cwd=folder.parent, capture_output=True, text=True, check=False)
        assert ast.literal_eval(done.stdout.splitlines()[-1]) == expected, story + done.stderr
