"""Several notebooks as one collection, on the command line."""

import json
import shutil
import subprocess
import sys

import pytest
from kernels import command, write_notebook
from packages import carried, put, serving
from programs import eventually
from servers import imported, log_of, on_stdio, refusal

HELPER = """
from prompt_kit import here, kit
CALLS = []
def load():
    CALLS.append(1)
    kit.add_partial("voice", here("voice.txt").read_text())
"""


def team(name):
    return [
        "from dataclasses import dataclass\nfrom prompt_kit import Collection, here, kit",
        "import helpers\nhelpers.load()",
        f"kit.name = {name!r}\n@dataclass\nclass Team:\n    name: str\nTEAM = Team({name!r})",
        f"%%partial tone\nTone of {name}.",
        f"%%prompt {name}\nglobal TEAM, helpers\n---\n"
        '{{ TEAM.name }} {{ helpers.CALLS }} {% include "tone" %} {% include "voice" %}',
        f'%%prompt {name}-file\n{{% embed file="{name}.md" %}}',
        f"@kit.prompt\ndef {name}_fails(n: int = 1):\n    return str(1 / n)",
        "@kit.refresh(every=0.05)\ndef load():\n    made = Collection()\n"
        f"    made.add_template('{name}-now', '{{{{ text }}}}', globals={{'text': here('voice.txt').read_text()}})\n"
        "    return made",
    ]


@pytest.fixture
def notebooks(folder):
    """One at the top, one below it, and one beside its folder."""
    paths = [folder / "web.ipynb", folder / "ops/prompts.ipynb", folder.parent / "data/prompts.ipynb"]
    for name, path in zip(["web", "ops", "data"], paths, strict=True):
        put(path.parent, {"helpers.py": HELPER, "voice.txt": f"Voice of {name}.", f"{name}.md": f"File of {name}."})
        write_notebook(path, *team(name))
    return paths


def assert_each_keeps_its_own(client):
    assert client.server_info.name == "web"
    assert len(client.names()) == 12
    for name in ("web", "ops", "data"):
        assert client.text(name) == f"{name} 1 Tone of {name}. Voice of {name}."
        assert client.text(f"{name}-now") == f"Voice of {name}."
        assert client.read_resource(f"resource://files/{name}.md").contents[0].text == f"File of {name}."


def test_one_file(capsys, notebooks, folder):
    server = folder / "build/server.py"
    status, report, error = command(capsys, "export", *notebooks, notebooks[0], "-o", server)
    assert (status, "12 prompts" in report, "Warning" in report) == (0, True, False), error
    with on_stdio(server, mode="legacy") as client:
        assert_each_keeps_its_own(client)
        put(folder, {"ops/voice.txt": "Changed."})
        eventually(lambda: client.text("ops-now") == "Changed.")
        refusal(client.text, "data_fails", n="0")
    assert "return str(1 / n)" in log_of(server)
    assert imported(server).kit.get("data").text == "data 1 Tone of data. Voice of data."
    assert sys.modules["prompt_kit"].load_ipython_extension
    del sys.modules["helpers"]
    assert '"web"' in command(capsys, "config", "cursor", server)[1]


def test_one_package(capsys, notebooks, package, folder):
    status, _, error = command(capsys, "export", *notebooks, "-o", package, "--as", "package")
    assert status == 0, error
    assert sorted(each.name for each in package.glob("src/web/*.py")) == [
        "__init__.py",
        "__main__.py",
        "prompts.py",
        "prompts_.py",
        "web.py",
    ]
    assert [name for name in carried(package) if "voice" in name] == [
        "_prompts_/voice.txt",
        "ops/voice.txt",
        "voice.txt",
    ]
    status, _, error = command(capsys, "export", notebooks[0], "-o", package, "--as", "package")
    assert (status, "holds the prompts of ops/prompts.ipynb, ../data/prompts.ipynb" in error) == (1, True)
    shutil.rmtree(folder)
    shutil.rmtree(notebooks[2].parent)
    with serving(package) as client:
        assert_each_keeps_its_own(client)
    code = "from web.prompts import TEAM; from web import kit; print(TEAM.name, kit.name, kit)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=package / "src", text=True)
    assert printed == "ops web <Collection of 12 prompts, 0 tools and 0 resources>\n"


@pytest.fixture
def sharing(folder):
    shared = ['%%prompt common\n"Shared."\nglobal TEAM\n---\nFor {{ TEAM }}.', "%%resource docs://rules\nRules."]
    function = "from prompt_kit import kit\n@kit.prompt\ndef both():\n    'Both.'\n    return str(1 in {1, 2})"
    write_notebook(folder / "shared.ipynb", "TEAM = globals().get('OWN', 'all')", *shared, function)
    write_notebook(folder / "partials.ipynb", "%%partial tone\nWarm.")
    return lambda name, *cells: write_notebook(folder / f"{name}.ipynb", *cells, "%run shared.ipynb")


def test_the_same_definition_from_a_shared_run_is_no_clash(capsys, sharing, folder):
    paths = [sharing("a", "%%prompt a\nA"), sharing("b", '%%prompt b\n"B."\n---\nB'), folder / "partials.ipynb"]
    listing = json.loads(command(capsys, "list", *paths, "--json")[1])
    assert ([each["name"] for each in listing["prompts"]], len(listing["resources"])) == (
        ["a", "b", "both", "common"],
        1,
    )
    status, report, _ = command(capsys, "check", *paths, "--update")
    assert (status, f"warning [missing-description] a in {paths[0]}" in report) == (0, True)
    assert "in a.snapshots.json, b.snapshots.json" in report
    status, report, error = command(capsys, "export", *paths, "-o", folder / "server.py")
    assert (status, "4 prompts, 1 resource" in report) == (0, True), error


def test_the_same_source_with_other_data_is_a_clash(capsys, folder):
    prompt = "%%prompt p\nglobal TEAM\n---\n{{ TEAM }}"
    paths = [write_notebook(folder / f"{name}.ipynb", f"TEAM = {name!r}", prompt) for name in "ab"]
    status, _, error = command(capsys, "export", *paths, "-o", folder / "server.py")
    assert (status, "a.ipynb and b.ipynb define the prompt 'p' with the same source" in error) == (1, True)


@pytest.mark.parametrize("verb", ["list", "check", "export"])
def test_two_definitions_are_an_error_that_names_both_notebooks(capsys, folder, monkeypatch, verb):
    monkeypatch.chdir(folder)
    for name in "ab":
        cells = [f"%%partial tone\n{name}", '%%prompt p\n{% include "tone" %}', f"%%resource docs://x\n{name}"]
        write_notebook(folder / f"{name}.ipynb", *cells)
    status, *said = command(capsys, verb, "a.ipynb", "b.ipynb", *(["-o", "server.py"] if verb == "export" else []))
    assert status == 1
    for key in ("prompt 'p'", "resource 'docs://x'"):
        assert f"a.ipynb and b.ipynb define the {key} differently." in "".join(said)


def test_notebooks_that_disagree_about_the_process_are_refused(capsys, folder):
    def cells(name):
        setting = f"import os\nos.environ['TEAM'] = {name!r}\nteam = lambda: os.environ['TEAM']"
        return [setting, f"%%prompt {name}\nglobal team\n---\n{{{{ team() }}}}"]

    paths = [write_notebook(folder / f"{name}.ipynb", *cells(name)) for name in "ab"]
    status, _, error = command(capsys, "export", *paths, "-o", folder / "server.py")
    assert (status, (folder / "server.py").exists()) == (1, False)
    assert "b.ipynb, cell [2], line 2: os.environ['TEAM'] = 'b' (also for a.ipynb)" in error


def test_a_setting_that_no_request_shows_is_refused(capsys, folder):
    def cells(name, *more):
        dividing = "import decimal\ndecimal.getcontext().rounding = 'ROUND_UP'\nnumber = decimal.Decimal"
        return [dividing, *more, f"%%prompt {name}\nglobal number\n---\n{{{{ number(1) }}}}"]

    setting = "decimal.getcontext().prec = 2"
    paths = [write_notebook(folder / "a.ipynb", *cells("a", setting)), write_notebook(folder / "b.ipynb", *cells("b"))]
    error = command(capsys, "export", *paths, "-o", folder / "server.py")[2]
    assert error.endswith(f"or take it out.\n  a.ipynb, cell [3], line 1: {setting} (also for b.ipynb)\n")


def test_a_relative_path_in_another_folders_function_is_refused(capsys, folder):
    put(folder, {"a.txt": "first", "sub/a.txt": "second"})
    rare = (
        "from prompt_kit import kit\n@kit.prompt\ndef b(x: str):\n    return open('a.txt').read() if x == 'rare' else x"
    )
    paths = [write_notebook(folder / "a.ipynb", "%%prompt a\nA"), write_notebook(folder / "sub/b.ipynb", rare)]
    status, _, error = command(capsys, "export", *paths, "-o", folder / "server.py")
    assert (status, "Put here() around the path.\n  cell [2], line 2: @kit.prompt" in error) == (1, True)


def test_an_import_inside_a_function_is_refused_where_it_could_find_another_notebooks(capsys, folder):
    put(folder, {"one.py": "def rare():\n    from prompt_kit import here", "sub/two.py": "rare = 1"})
    paths = [
        write_notebook(
            folder / path, f"import {name}", f"%%prompt {name}\nglobal {name}\n---\n{{{{ {name}.__name__ }}}}"
        )
        for name, path in (("one", "a.ipynb"), ("two", "sub/b.ipynb"))
    ]
    status, _, error = command(capsys, "export", *paths, "-o", folder / "server.py")
    assert (status, error.startswith("one imports prompt_kit inside a function"), "sub/b.ipynb" in error) == (
        1,
        True,
        True,
    )


def test_a_refusal_names_its_notebook(capsys, folder):
    paths = [
        write_notebook(folder / "a.ipynb", "%%prompt a\nA"),
        write_notebook(folder / "b.ipynb", "X = !echo", "%%prompt b\nglobal X\n---\n{{ X }}"),
    ]
    status, _, error = command(capsys, "export", *paths, "-o", folder / "server.py")
    assert (status, error.startswith(f"In {paths[1]}: The collection needs X")) == (1, True)
