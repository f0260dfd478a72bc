"""The shipped notebooks, as a learner and as CI meet them."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from urllib.request import urlopen

import jupytext
import nbformat
import pytest
from kernels import command
from mcp import MCPError
from programs import free_port, listening
from provider import OPENAI, Calls, results_in
from servers import imported
from uv import find_uv_bin

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted(path.name for path in ROOT.glob("notebooks/*.ipynb"))
# For each lesson, near misses: changes to its solution.
MISTAKES = {
    "1-first-prompt.ipynb": [
        ("{{ word }}", "{{ word }} or gravity"),
        ("{{ word }}", "volcano"),
        (": str", ": str = 'a'"),
        ("  # The word", ""),
    ],
    "2-arguments.ipynb": [("metric: bool = True ", "metric: str = 'true'")],
    "3-turns-and-resources.ipynb": [("{% assistant %}", "{% user %}"), ("{{ question }}", "")],
    "4-completion.ipynb": [("CHARTS[goal]", "CHARTS['trend']"), ("charts(goal)", "charts()")],
    "5-prompts-that-change.ipynb": [
        ('{"team": team}', '{"team": "payments"}'),
        ("services().values()", '[{"team": "payments"}, {"team": "discovery"}]'),
    ],
    "6-shipping.ipynb": [("Keep the subject under 50 characters.", "")],
    "7-evaluating.ipynb": [
        ("named == {label}", "label in named"),
        ("named == {label}", "named <= {label}"),
        ("named == {label}", "len(named) == 1"),
        (".lower()", ""),
    ],
    "8-tools.ipynb": [
        ("raise ToolError", "raise ValueError"),
        ("del LOANS[title]", "pass"),
        ("raise ToolError", "return str"),
    ],
}


def cells_of(name):
    return nbformat.read(ROOT / "notebooks" / name, 4).cells


@pytest.fixture
def course(folder):
    return shutil.copytree(ROOT / "notebooks", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_passes_a_strict_check_and_exports_with_no_warning(course, capsys, name):
    status, printed, _ = command(capsys, "check", course / name, "--strict")
    assert (status, printed.splitlines()[-1]) == (0, "Passed: nothing found.")
    status, printed, complaint = command(capsys, "export", course / name, "-o", course / "server.py")
    assert (status, "Warning" in printed + complaint) == (0, False), printed + complaint
    assert "marking" not in (course / "server.py").read_text("utf-8")


@pytest.mark.parametrize("name", MISTAKES)
def test_the_lesson_runs_and_its_exercise_marks_itself(course, notebook, name):
    for cell in cells_of(name):
        if cell.cell_type == "code":
            shown = notebook.run(cell.source, cell_id="".join(cell.metadata.get("tags", [cell.id])))
            assert "Error -326" not in shown.text
            assert shown.stdout.startswith("✗ Not yet.") == ("marking" in cell.metadata.get("tags", ()))
    tagged = {tag: cell.source for cell in cells_of(name) for tag in cell.metadata.get("tags", ())}
    solution = re.search(r"````\w*\n(.*)\n````", tagged["solution"], re.DOTALL)[1]

    def verdict(answer):
        notebook.run(answer, cell_id="exercise")
        return notebook.run(tagged["marking"], cell_id="marking").stdout

    assert verdict(solution) == "✓ Solved.\n"
    for mistake in MISTAKES[name]:
        assert verdict(solution.replace(*mistake)).startswith("✗ Not yet.")


def test_the_evaluating_lesson_makes_no_call_and_finds_what_its_text_says(course, notebook):
    record = (course / "7-evaluating.replies.jsonl").read_bytes()
    reports = []
    for cell in cells_of("7-evaluating.ipynb"):
        if cell.cell_type == "code" and "%prompt eval" in cell.source:
            assert "--offline" in cell.source
            reports.append(json.loads(notebook.run(cell.source.replace("--offline", "--offline --json")).stdout))
            saved = cell.outputs[-1].data
            assert ("Made no call." in saved["text/html"], "unscored" in saved["text/html"]) == (True, False)
        elif cell.cell_type == "code":
            searched = notebook.run(cell.source).text
    for words in ("No proven gain.", "Of 13 cases, 5 gained and 0 lost", " 44% ", "Rewrite 6", "Made no call"):
        assert words in searched
    assert {each["calls"] for each in reports} == {0}
    assert {(one["cases"], one["unscored"]) for each in reports for one in each["results"]} == {(40, 0)}
    means = [[one["mean"] for one in each["results"]] for each in reports[:-1]]
    assert means == [[0], [0, 0.55], [0.55, 0.4], [0.55, 0], [0.55, 0]]
    verdicts = [one["verdict"] for each in reports for one in each["comparisons"]]
    assert verdicts == ["better", "unclear", "worse", "worse"]
    assert ((course / "7-evaluating.replies.jsonl").read_bytes(), len(record.splitlines())) == (record, 324)


def test_explain_query_never_changes_the_data(course, notebook):
    before = (course / "shop.db").read_bytes()
    notebook.run(*(cell.source for cell in cells_of("3-turns-and-resources.ipynb") if cell.cell_type == "code"))
    notebook.export()
    kit = imported(course / "server.py").kit
    for query in ("DELETE FROM orders", "DROP TABLE orders", f"VACUUM INTO '{course}/b.db'"):
        assert query in kit.get("explain-query", query=query).text
    for query in ("SELECT 1; DELETE FROM orders", "PRAGMA user_version = 2", "SELEC 1"):
        with pytest.raises(MCPError, match="cannot plan"):
            kit.get("explain-query", query=query)
    assert ((course / "shop.db").read_bytes(), (course / "b.db").exists()) == (before, False)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_is_saved_with_its_previews(name):
    prompts = [cell for cell in cells_of(name) if re.match("%%prompt|%prompt show (?!.*--json)", cell.source)]
    assert prompts
    assert all('class="pk-turn' in cell.outputs[0].data["text/html"] for cell in prompts)
    assert "jupyter.widget" not in (ROOT / "notebooks" / name).read_text("utf-8")


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_manuals_jupytext_setting_keeps_every_cell(name):
    settings = tomllib.loads(re.search(r"```toml\n(.*?)```", (ROOT / "docs/git.md").read_text("utf-8"), re.DOTALL)[1])
    notebook = nbformat.read(ROOT / "notebooks" / name, 4)
    notebook.metadata["jupytext"] = settings
    script = jupytext.writes(notebook, "py:percent")
    compile(script, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    assert [cell.source for cell in jupytext.reads(script, "py:percent").cells] == [c.source for c in notebook.cells]


def test_the_wheel_opens_the_course_and_keeps_files_that_exist(tmp_path, folder):
    subprocess.run([find_uv_bin(), "build", "--quiet", "--wheel", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (extension,) = (tmp_path / "site").glob("*.data/data/share/jupyter/labextensions/prompt-kit")
    assert (extension / json.loads((extension / "package.json").read_text())["jupyterlab"]["_build"]["load"]).is_file()
    (folder / "STYLE.md").write_text("Mine")
    port = free_port()
    words = ["lab", folder, "--no-browser", "--allow-root", f"--port={port}", "--IdentityProvider.token=t"]
    private = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
    environment = os.environ | private | {"PYTHONPATH": str(tmp_path / "site")}
    with listening([sys.executable, "-m", "prompt_kit", *words], port, cwd=tmp_path, env=environment):
        with urlopen(f"http://127.0.0.1:{port}/?token=t") as page:
            assert f"/lab/tree/{NOTEBOOKS[0]}" in page.url
        with urlopen(f"http://127.0.0.1:{port}/api/contents/{NOTEBOOKS[0]}?token=t") as reply:
            cells = json.load(reply)["content"]["cells"]
    assert all(cell["metadata"]["trusted"] for cell in cells if cell["cell_type"] == "code")
    assert sorted(path.name for path in folder.glob("*.ipynb")) == NOTEBOOKS
    assert ((folder / "STYLE.md").read_text(), (folder / "services/search.toml").exists()) == ("Mine", True)


@pytest.fixture
def warehouse(course, capsys):
    assert command(capsys, "export", course / "warehouse.ipynb", "-o", course / "server.py", "--strict")[0] == 0
    return imported(course / "server.py").kit


def test_the_warehouses_query_tool_cannot_write(course, warehouse):
    def files():
        return {path.name: path.read_bytes() for path in (course / "build").iterdir()}

    before = files()
    for sql in (
        "DROP TABLE orders",
        "WITH gone AS (SELECT 1) DELETE FROM orders",
        "SELECT 1; DELETE FROM orders",
        "PRAGMA user_version = 2",
        "CREATE TEMP TABLE more (a)",
        f"ATTACH '{course}/build/other.db' AS other",
        f"VACUUM INTO '{course}/build/copy.db'",
        "SELECT zeroblob(1000000000)",
    ):
        result = warehouse.call("run_query", sql=sql)
        assert (result.is_error, "The tables are customers," in result.text) == (True, True), sql
    assert files() == before
    found = warehouse.call("run_query", sql="SELECT id FROM orders").data
    assert (len(found["rows"]), found["has_more"]) == (100, True)


def test_the_warehouse_saves_a_finding_only_when_it_is_called(warehouse):
    assert "no findings yet" in warehouse.get("profile-table", table="orders").text
    assert warehouse.call("save_finding", summary="Wrong.", sql="SELECT nothing").is_error
    assert warehouse.call("save_finding", summary="Mugs sell.", sql="SELECT 1").text == "Saved as finding 1."
    assert warehouse.get("profile-table", table="orders").text.endswith("- Mugs sell.")


def test_the_warehouses_evaluation_runs_the_queries_and_saves_nothing(course, with_models, provider):
    def counting_orders(body):
        sql = "SELECT count(*) FROM orders"
        if results := results_in(body):
            return f"There are {json.loads(results[0])['rows'][0][0]}."
        return Calls(("run_query", {"sql": sql}), ("save_finding", {"summary": "Counted.", "sql": sql}))

    provider.respond = counting_orders
    cells = (cell.source for cell in cells_of("warehouse.ipynb") if cell.cell_type == "code")
    with_models.run(*(source for source in cells if not source.startswith("%prompt")))
    report = json.loads(with_models.run(f"%prompt eval ask --model {OPENAI} --json").stdout)
    means = {each["score"]: each["mean"] for each in report["results"]}
    assert means == pytest.approx({"right_answer": 1 / 6, "looked_it_up": 1, "saved_nothing": 0})
    assert with_models.value("findings()") == "There are no findings yet."
