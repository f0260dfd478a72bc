"""Which files a package takes along, and what it says of the others."""

import ntpath
import re
import shutil
import sqlite3
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from kernels import command, write_notebook
from packages import carried, files_in, put, serving

from prompt_kit.notebook.tracking import files as watched_files

KIT = "from prompt_kit import *\nfrom pathlib import Path"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def export(notebook, package):
    """Runs the cells, and gives the report or the refusal."""

    def export(*cells, flags="", refused=False):
        notebook.run(KIT, *cells)
        line = f'%prompt export "{package}" --as package {flags}'
        if not refused:
            return notebook.run(line).stdout
        refusal = notebook.fails(line)
        assert not package.exists()
        return refusal

    return export


def prompt(expression, parameters=""):
    return f"@kit.prompt\ndef p({parameters}):\n    return str({expression})"


def test_it_takes_what_is_read_or_offered_and_works_with_the_folder_gone(export, folder, package):
    files = {
        "start.txt": "A",
        "deep/request.txt": "B",
        "rare.txt": "C",
        "style é.md": "D",
        "docs/one.md": "E",
        "docs/code.py": "F",
    }
    put(folder, files | {"private.txt": "no", "docs/.draft.md": "no", "skipped.md": "no"})
    with sqlite3.connect(folder / "shop.db") as connection:
        connection.execute("CREATE TABLE t AS SELECT 'G' AS x")
    report = export(
        "import sqlite3\nSTART, SKIP = open('start.txt').read(), ['skipped.md']\nDB = sqlite3.connect(here('shop.db'))",
        "@kit.prompt(examples=[{'word': 'usual'}])\ndef p(word: str):\n"
        "    rare = Path('rare.txt').read_text() if word == 'rare' else SKIP\n"
        "    (row,) = DB.execute('SELECT x FROM t').fetchone()\n"
        "    return f\"{START} {(here() / 'deep' / 'request.txt').read_text()} {rare} {row}\"",
        '%%prompt q --quiet\npath: one_of(files("docs/*"))\n---\n'
        '{% embed file="style é.md" %}{% embed file=path within="docs" %}',
    )
    assert carried(package) == sorted([*files, "shop.db"])
    assert "Files that it carries: deep/request.txt, docs/code.py, docs/one.md, rare.txt" in report
    assert "(--include adds one): skipped.md\n" in report
    assert "Warning" not in report
    shutil.rmtree(folder)
    with serving(package) as client:
        assert client.text("p", word="rare") == "A B C G"
        messages = client.get_prompt("q", {"path": "docs/code.py"}).messages
        assert [each.content.resource.text for each in messages] == ["D", "F"]
    folder.mkdir()


def test_a_path_that_no_request_reaches_is_taken_only_if_the_code_opens_it(export, folder, package):
    opened = [f"docs/{name}.txt" for name in "abcdef"]
    put(folder, dict.fromkeys([*opened, "salaries.csv", "scratch.txt", "theirs.txt"], "text"))
    rare = """
def rare(path):
    own = here("docs", "d.txt")
    return [
        here("docs", "a.txt").read_text(), (here("docs") / "b.txt").read_text(), open(os.path.join("docs", "c.txt")),
        own.open(), open(E), open(file=DOCS / "f.txt"), open(path), (project() / "theirs.txt").read_text(),
        [each for each in here().glob("*.csv") if each.name != PRIVATE and each != here(PRIVATE)],
    ]"""
    names = "import os\nE, DOCS, path = 'docs/e.txt', here('docs'), 'scratch.txt'\nPRIVATE = 'salaries.csv'"
    report = export(names, rare, prompt("rare(word) if word == 'rare' else path", "word: str = ''"))
    assert carried(package) == opened
    assert "(--include adds one): salaries.csv, scratch.txt\n" in report


@pytest.mark.parametrize("path", ["str(here('a.txt'))", "here('a.txt')"])
def test_a_frozen_path_of_the_folder_is_refused(export, folder, path):
    put(folder, {"a.txt": "A"})
    cells = [f"#| freeze\nDOCS = [{path}]", prompt("[open(DOCS[0]).read(), project().name]")]
    assert "The frozen DOCS holds a path that leads to the notebook's folder" in export(*cells, refused=True)


def test_local_modules_travel_and_may_import_from_the_kit(export, folder, package):
    modules = {
        "team_lib/__init__.py": "from prompt_kit import kit\nkit.add_partial('tone', 'Be warm.')\n"
        "def late(word):\n    if word == 'rare':\n        from .rare import text\n        return text()\n",
        "team_lib/rare.py": "def text():\n    import prompt_kit\n    return prompt_kit.here('lib/x.txt').read_text()",
        "lib/team_other.py": "N = 3",
        "lib/x.txt": "rare text",
    }
    put(folder, modules | {"unused_module.py": ""})
    export(
        "import sys\nsys.path.append('lib')\nfrom team_lib import late\nimport team_other",
        "%%prompt p --quiet\nword: str\nglobal late, team_other\n---\n"
        "{% include 'tone' %} {{ late(word) }} {{ team_other.N }}",
        flags="--include lib/*.txt",
    )
    assert carried(package) == sorted(modules)
    with serving(package) as client:
        assert client.text("p", word="rare") == "Be warm. rare text 3"


def test_a_folder_that_is_only_listed_is_refused_with_the_pattern_that_mends_it(export, folder, package):
    put(folder, {"docs/a.md": "A", "docs/b.md": "B", "docs/notes.txt": "no"})
    cells = [
        "DOCS = {path.stem: path for path in sorted(here('docs').glob('*.md'))}",
        prompt("DOCS[name].read_text()", "name: str = 'a'"),
    ]
    refusal = export(*cells, refused=True)
    assert "the variable DOCS holds other data" in refusal
    assert refusal.strip().endswith('To take more:\n  --include "docs/*.md"')
    export(flags='--include "docs/*.md"')
    assert carried(package) == ["docs/a.md", "docs/b.md"]


def test_a_path_of_the_root_may_stand_in_data_and_in_answers(export, folder, package):
    put(folder, {"a.txt": "A"})
    export("FILE = here('a.txt')\nAS_TEXT = [str(FILE), FILE.as_uri()]", prompt("[FILE, AS_TEXT, FILE.read_text()]"))
    assert carried(package) == ["a.txt"]


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        (".hidden/a.txt", "A", ".hidden/a.txt is hidden"),
        ("keys.json", f'{{\n"token": "{TOKEN}"}}', "keys.json holds what looks like a secret (a GitHub token, line 2)"),
        ("../outside.txt", "A", "../outside.txt is outside the notebook's folder.\nTo take files from"),
        ("big.csv", "1" * 3000, "big.csv has 2.9 KiB, over the limit of 2 KiB.\nShip less of it, or raise kit"),
    ],
)
@pytest.mark.parametrize("when", ["start", "request", "tag"])
def test_a_needed_file_that_cannot_be_taken_is_named(export, folder, name, contents, words, when):
    put(folder, {name: contents})
    cells = {
        "start": [f"N = len(here({name!r}).read_text())", prompt("N")],
        "request": [prompt(f"len(open({name!r}).read())")],
        "tag": [f'%%prompt p --quiet\n{{% embed file="{name}" %}}'],
    }[when]
    refusal = export("kit.limits.file_bytes = 2048", *cells, refused=True)
    assert words in refusal or (when, name) == ("tag", "big.csv")
    assert name in refusal
    assert TOKEN not in refusal
    assert when != "start" or name == "big.csv" or "N = len(here(" in refusal


def test_a_link_that_leads_out_of_the_folder_is_not_followed(export, folder):
    put(folder.parent, {"theirs.txt": "A"})
    (folder / "link.txt").symlink_to(folder.parent / "theirs.txt")
    assert "link.txt is a link that leads out" in export(prompt("here('link.txt').read_text()"), refused=True)


def test_a_module_from_outside_is_refused(export, folder):
    put(folder.parent, {"lib/team_outside.py": "N = 1"})
    cells = ["import sys\nsys.path.append('../lib')\nimport team_outside", prompt("team_outside.N")]
    assert "../lib/team_outside.py is outside" in export(*cells, refused=True)


def test_files_from_a_folder_above_keep_their_layout(export, folder, package):
    put(folder.parent, {"lib/team_above.py": "N = 1", "data/a.csv": "A", "data/b.csv": "no", "style.md": "S"})
    cells = [
        "import sys\nsys.path.append('../lib')\nimport team_above",
        prompt("[team_above.N, open('../data/a.csv').read(), here() == Path.cwd()]"),
        '%%prompt q --quiet\n{% embed file="../style.md" %}',
    ]
    assert "a folder that the notebook is in or under" in export(*cells, flags="--files-from ../data", refused=True)
    assert "Warning" not in export(flags="--files-from ..")
    assert carried(package) == ["data/a.csv", "lib/team_above.py", f"{folder.name}/.keep", "style.md"]
    shutil.rmtree(folder.parent / "data")
    with serving(package) as client:
        assert client.text("p") == "[1, 'A', True]"


WORDS = {"words/en.txt": "A", "words/nl.txt": "B", "words/new-york.txt": "C", "words/README.md": "no"}
READS = "here('words', f'{word}.txt').read_text()"


@pytest.mark.parametrize(
    ("cell", "pattern"),
    [
        (prompt(READS, "word: str = 'en'"), "words/*.txt"),
        (prompt(READS, "word: str"), "words/*.txt"),
        (prompt(READS, "word: suggest(['en'])"), "words/*.txt"),
        (prompt(f"{READS} if here('words', word + '.txt').exists() else ''", "word: str"), "words/*.txt"),
        (prompt("open(f'words/{words}.txt').read() if words else 0", "words: str = ''"), "words/*.txt"),
        (prompt("open(f\"words/{w.lower().replace(' ', '-')}.txt\").read()", "w: str = 'New York'"), "words/*.txt"),
        (prompt("open(f'level{n}.md').read()", "n: int = 1"), "level*.md"),
        (prompt("open(f'{land}/intro.md').read()", "land: str = 'de'"), "*/intro.md"),
        (prompt("open('words/' + {'a': 'en.txt', 'b': 'nl.txt'}[key]).read()", "key: str = 'a'"), "words/nl.txt"),
        (prompt("open(f\"words/{dict(a='en', b='nl')[key]}.txt\").read()", "key: str = 'a'"), "words/*.txt"),
        (f"@kit.resource('words://{{word}}')\ndef words(word: str):\n    return {READS}", "words/*.txt"),
        ('%%prompt p --quiet\npath: str\n---\n{% embed file=path within="words" %}', "words/*"),
    ],
)
def test_files_that_an_argument_chooses_among_are_carried_or_refused(export, folder, package, cell, pattern):
    put(folder, WORDS | dict.fromkeys(["level1.md", "level2.md", "de/intro.md", "fr/intro.md"], "text"))
    assert re.findall('--include "(.*)"', export(cell, refused=True)) == [pattern]
    export(flags=f'--include "{pattern}"')
    assert set(carried(package)) >= {each.relative_to(folder).as_posix() for each in folder.glob(pattern)}


@pytest.mark.parametrize(
    ("cell", "flags", "expected"),
    [
        (prompt(READS, "word: one_of(['en'])"), "", ["words/en.txt"]),
        (prompt(READS, "word: str = 'en'"), "--include words/en.txt", ["words/en.txt"]),
        (prompt(READS.replace("here", "project"), "word: str = 'en'"), "", []),
        (prompt("here('words/en.txt').read_text() + word", "word: str = 'en'"), "", ["words/en.txt"]),
    ],
)
def test_files_that_no_request_is_meant_to_choose_stay_behind(export, folder, package, cell, flags, expected):
    put(folder, WORDS)
    export(cell, flags=flags)
    assert carried(package) == expected


def test_a_comment_clears_a_file_that_only_looks_secret(export, folder, package):
    put(folder, {"a.md": TOKEN, "b.txt": f"{TOKEN}  # check: ignore secret", "c.txt": TOKEN})
    cells = ["# check: ignore secret everywhere", '%%prompt q --quiet\n{% embed file="a.md" %}']
    refusal = export(*cells, refused=True)
    assert ("a.md holds what looks like a secret (a GitHub token, line 1)" in refusal, TOKEN in refusal) == (
        True,
        False,
    )
    export(cells[1] + "{# check: ignore secret #}", flags="--include *.txt")
    assert carried(package) == ["a.md", "b.txt"]


def test_an_absolute_path_elsewhere_is_a_warning(export, folder, package):
    put(folder.parent, {"shared/a.txt": "A"})
    report = export(prompt(f"open({str(folder.parent / 'shared/a.txt')!r}).read()"))
    assert "Warning: The export lacks these files" in report
    assert "../shared/a.txt is outside" in report
    assert carried(package) == []


def test_the_copy_may_not_read_the_notebooks_folder(export, folder):
    put(folder, {"a.txt": "A"})
    assert "Write here('a.txt')" in export(prompt(f"open({str(folder / 'a.txt')!r}).read()"), refused=True)
    refusal = export(f"BASE = {str(folder)!r}", prompt("open(BASE + '/a' + '.txt').read()"), refused=True)
    assert "still reads the notebook's folder" in refusal


@pytest.mark.parametrize(
    ("path", "fix"),
    [(r"r'docs\a.md'", "docs/a.md"), (r"f'docs\\{word}.md'", "docs/"), (r"f'{word}\\a.md'", "/a.md")],
)
def test_a_path_with_backslashes_is_refused(export, folder, path, fix):
    put(folder, {"docs/a.md": "A"})
    cell = prompt(f"open({path}).read() if word else ''", "word: str = ''")
    assert f"Write {fix!r}, which" in export(cell, flags="--include docs", refused=True)


def test_a_regular_expression_is_no_path(export, folder, package):
    put(folder, {"docs/sales.md": "A"})
    export(prompt(r"[open('docs/sales.md').read(), r'\s*', r'\d', r'docs\b', r'sales\.md']"))
    assert carried(package) == ["docs/sales.md"]


def test_a_file_on_another_drive_has_its_whole_path_for_a_name(monkeypatch):
    monkeypatch.setattr(watched_files, "os", SimpleNamespace(path=ntpath))
    assert watched_files.name_from(PureWindowsPath("C:/work"), PureWindowsPath("D:/data/a.csv")) == "D:/data/a.csv"


def test_what_is_read_through_project_stays_the_clients(export, folder, package, tmp_path):
    put(folder, {"README.md": "the author's", ".git/HEAD": "main", "big.bin": "1" * 3000, "own.txt": "own"})
    names = "[(project() / name).read_text()[:12] for name in ('README.md', '.git/HEAD', 'big.bin')]"
    report = export("kit.limits.file_bytes = 2048", prompt(f"[here('own.txt').read_text(), *{names}]"))
    assert (carried(package), "Warning" in report) == (["own.txt"], False)
    put(tmp_path / "theirs", {"README.md": "theirs", ".git/HEAD": "dev", "big.bin": "2"})
    with serving(package, cwd=tmp_path / "theirs") as client:
        assert client.text("p") == "['own', 'theirs', 'dev', '2']"


def test_include_never_takes_a_secret_or_a_hidden_file(export, folder, package):
    put(folder, {"data/a.csv": "1", "data/key.txt": TOKEN, "data/.DS_Store": "x"})
    assert "matches no file" in export(prompt("1"), flags="--include dta/*", refused=True)
    assert "is no pattern" in export(flags="--include /etc/*", refused=True)
    report = export(flags="--include data")
    assert (carried(package), "data/key.txt holds what looks like a secret" in report) == (["data/a.csv"], True)


def test_a_source_of_files_does_not_offer_the_export_and_code_may_not_read_it(notebook, folder):
    put(folder, {"a.md": "A"})
    notebook.run(
        KIT, '%%prompt p --quiet\npath: one_of(files("**/*.md"))\n---\n{{ path }}', "%prompt export out --as package"
    )
    notebook.run("%prompt export out --as package --check", prompt("len(here('out/README.md').read_text())"))
    assert "out/README.md is part of an export" in notebook.fails("%prompt export out --as package")


@pytest.mark.parametrize("loading", ["load_dotenv()", "load_dotenv(here('.env'))"])
def test_the_variables_of_a_dotenv_become_settings(capsys, folder, package, monkeypatch, loading):
    put(folder, {".env": "# Ours\nexport TEAM='given by the dotenv'\nDATABASE_URL=postgres://me:hunter22x@db/x\n"})
    cells = [
        "import os\nfrom dotenv import load_dotenv\nfrom prompt_kit import *",
        loading,
        prompt("os.getenv('TEAM')"),
    ]
    status, report, error = command(
        capsys, "export", write_notebook(folder / "n.ipynb", *cells), "-o", package, "--as", "package"
    )
    assert (status, "now among the settings: .env\n" in report, "Warning" in report) == (0, True, False), error
    written = b"".join(files_in(package).values())
    assert (b"given by the dotenv" in written, b"hunter22x" in written) == (False, False)
    assert "| DATABASE_URL | Yes | Yes |\n| TEAM | Yes | No |" in (package / "README.md").read_text()
    (folder / ".env").unlink()
    monkeypatch.setenv("DATABASE_URL", "postgres://me:another77@db/x")
    status, _, error = command(capsys, "export", folder / "n.ipynb", "-o", package, "--as", "package", "--check")
    assert status == 0, error
    shutil.rmtree(folder)
    with serving(package, env={"TEAM": "ops"}) as client:
        assert client.text("p") == "ops"
