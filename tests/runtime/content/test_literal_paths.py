"""A path that the author wrote needs no folder, and one that a client can have chosen is never taken for one."""

import json
import textwrap

import pytest
from servers import imported

from prompt_kit.runtime.errors import Fault

SETUP = """
import functools, os, random, re, sys
from pathlib import Path
from prompt_kit import embed, here
STYLE, ROOT, AS_PATH, BOTH, RECENT, LAST = "docs/a.md", ".", Path("docs/a.md"), ("docs/a.md", "b.md"), [], "b.md"

def remember(path):
    global LAST
    LAST = path
"""


@pytest.fixture
def get(kit, folder):
    """Runs a function's body, with no source on disk, for a client that sends `given` as `x`."""
    (folder / "docs").mkdir()
    (folder / "docs/a.md").write_text("A")

    def get(body, given):
        namespace = {}
        exec(f"{SETUP}\ndef p(x):\n    name = 'docs/' + x[:0] + 'a.md'\n{textwrap.indent(body, '    ')}", namespace)
        kit.prompt(namespace["p"])
        return kit.get("p", x=given).text

    return get


@pytest.mark.parametrize(
    "body",
    [
        "return embed(file='docs/a.md')",
        "return embed(file=STYLE)",
        "return embed(file=AS_PATH, mime='text/plain' if x else None)",
        "return embed(file=BOTH[len(x) - 1])",
        "return embed(file='docs/a.md' if x else 'b.md')",
        "return embed(file='b.md' if not x else STYLE)",
        "path = 'b.md'\nif x:\n    path = 'docs/a.md'\nreturn embed(file=path)",
        "paths = {'k': 'docs/a.md', 'l': 'b.md'}\nreturn embed(file=paths[x])",
        "return embed(file={'l': 'b.md'}.get(x, 'docs/a.md'))",
        "return embed(file=random.choice(['docs/a.md']))",
        "for path in ('docs/a.md', 'b.md', 'c.md'):\n    return embed(file=path)",
        "first, second = 'docs/a.md', x\nreturn embed(file=first)",
        "try:\n    1 / 0\nexcept Exception:\n    return embed(file='docs/a.md')",
        "return embed(**{'file': 'docs/a.md'})",
        "return embed(file=name, within='.')",
        "return embed(within=ROOT, file=name.strip())",
        "folder = 'docs'\nreturn embed(file=name, within=folder)",
        "return embed(file=name, within=os.getenv('PK_UNSET', 'docs'))",
        "return functools.partial(embed, within='docs')(file=name)",
        "return [embed(file=each, within='docs') for each in [name]]",
        "paths = []\npaths.append('docs/a.md')\nreturn embed(file=paths[0])",
        "paths = []\npaths += ['docs/a.md', 'b.md']\nfor path in paths[:1]:\n    return embed(file=path)",
        "paths = {}\npaths[x] = 'docs/a.md'\nreturn embed(file=paths['k'])",
        "return embed(file=dict(k='docs/a.md')[x])",
        "return embed(file=sorted(BOTH)[1])",
        "return embed(file={'k': STYLE}.get(x))",
        "return embed(file=next(each for each in BOTH))",
        "try:\n    path = str(1 / 0)\nexcept Exception:\n    path = 'docs/a.md'\nreturn embed(file=path)",
        "try:\n    folder = str(1 / 0)\nexcept Exception:\n    folder = '.'\nreturn embed(file=name, within=folder)",
        "return embed(file=name, within={'k': '.', 'l': 'notes'}[x])",
        "for index, folder in enumerate(['docs', 'b', 'c']):\n    return embed(file=name, within=folder)",
        "for label, folder in {'k': 'docs', 'l': 'b'}.items():\n    return embed(file=name, within=folder)",
        "for label, folder in zip('ab', sorted(['.'])):\n    return embed(file=name, within=folder)",
        "options = dict(within='.')\nreturn embed(file=name, **options)",
        "return embed(file=here(name), within='docs')",
    ],
)
def test_what_the_author_wrote_is_literal(get, body):
    assert get(body, "k") == "A"


def test_a_path_stays_literal_once_it_has_been_read(get, kit, folder):
    (folder / "c.md").write_text("C")
    assert get("paths = []\npaths.append('c.md')\nreturn embed(file=paths[0])", "k") == "C"
    assert kit.get("p", x="k").text == "C"


@pytest.mark.parametrize(
    ("body", "given"),
    [
        ("name.split('.')\nreturn embed(file=name, within=x)", "."),
        ("return embed(file=name.rstrip('.'), within=x)", "."),
        ("return embed(file=name or '.', within=x)", "."),
        ("return embed(file=name, within=x.replace('..', '.'))", "."),
        ("return embed(file=name, within=re.sub('-', '.', x))", "."),
        ("return embed(file=name, within='.'.join(x.split('-')))", "-"),
        ("return embed(file=name, within={'.': x}['.'])", "."),
        ("if not x:\n    return embed(file=name, within='.')\nreturn embed(file=name, within=x)", "."),
        ("print(ROOT)\nreturn embed(file=name, within=x)", "."),
        ("label = 'docs'\nreturn embed(file=name, within=sys.intern(x))", "docs"),
        ("return embed(file=name, within=x or 'notes')", "docs"),
        ("path = 'b.md'\npath = x\nreturn embed(file=path)", "docs/a.md"),
        ("return embed(file='docs/' + x)", "a.md"),
        ("return embed(file=f'docs/{x}')", "a.md"),
        ("remember(x)\nreturn embed(file=LAST)", "docs/a.md"),
        ("globals()['STYLE'] = x\nreturn embed(file=STYLE)", "docs/a.md"),
        ("RECENT.append(x)\nreturn embed(file=RECENT[0])", "docs/a.md"),
        ("paths = {'doc': x, 'log': 'docs/a.md'}\nreturn embed(file=paths['doc'])", "docs/a.md"),
        ("options = {'folder': x, 'separator': '.'}\nreturn embed(file=name, within=options['folder'])", "."),
        ("folder, separator = pair = x, '.'\nreturn embed(file=name, within=folder)", "."),
        ("return embed(file=name, within=[x, '.'][0])", "."),
        ("folder = '.'\nprint(folder)\nfolder = x\nreturn embed(file=name, within=folder)", "."),
        ("path = 'docs/a.md' if len(x) > 99 else x\nreturn embed(file=path)", "docs/a.md"),
        ("return embed(file=name, within=(lambda text, marks: text)(x, ['.', '..']))", "."),
        ("for folder in {x: '.'}.keys():\n    return embed(file=name, within=folder)", "."),
        ("log = Path('b.md')\nreturn embed(file=Path(x).name)", "b.md"),
    ],
)
def test_what_a_client_sent_is_not(get, body, given):
    with pytest.raises(Fault, match="within="):
        get(body, json.loads(json.dumps(given)))  # As it comes off the wire, and not this file's own constant.


def test_an_export_packs_a_constants_file(notebook, folder):
    (folder / "a.md").write_text("A")
    notebook.run(
        "import prompt_kit as pk\nSTYLE = 'a.md'\n@pk.kit.prompt\ndef p():\n    return pk.embed(file=STYLE)\n"
        "assert pk.kit.get('p').text == 'A'"
    )
    assert "Packed files: a.md" in notebook.export("--strict")[0]
    (folder / "a.md").unlink()
    assert imported(folder / "server.py").kit.get("p").text == "A"


def test_an_export_packs_only_what_can_reach_the_argument(notebook, folder):
    for name in ("a.md", "b.md", "c.md", "log.txt"):
        (folder / name).write_text(name)
    notebook.run(
        """from prompt_kit import embed, kit
@kit.prompt
def p():
    paths = {"guide": "a.md", "log": "log.txt", "home": "https://example.com/index.html"}
    yield embed(file=paths["guide"])
    for intro, path in [("Read this.", "b.md"), ("See v1.2", "c.md")]:
        yield intro
        yield embed(file=path)
"""
    )
    assert "Packed files: a.md, b.md, c.md\n" in notebook.export("--strict")[0]
