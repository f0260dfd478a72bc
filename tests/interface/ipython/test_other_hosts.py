"""Kernels that are driven with the requests of VS Code and of Colab, as their source has them."""

import pytest
from kernels import Kernel, command, write_notebook
from servers import on_stdio

CELLS = [
    "from prompt_kit import here, kit\n\nTONES = ['warm', 'dry']",
    "def hello():\n    return here('hello.txt').read_text()",
    "%%prompt greet\ntone: one_of(TONES)\nglobal hello\n---\n{{ hello() }}, in a {{ tone }} tone.",
    '@kit.tool(read_only=True)\ndef tones() -> list[str]:\n    """List the tones."""\n    return TONES',
]
VS_CODES_OWN = (
    "import os as _VSCODE_os\n_VSCODE_os.chdir(_VSCODE_os.getcwd() + '/.')\nprint(len(dir()))\ndel _VSCODE_os"
)


def run(kernel, code, metadata):
    """With no metadata it is the front end's own code, which VS Code does not run silently."""
    content = {"code": code, "silent": False, "store_history": bool(metadata), "allow_stdin": True}
    output = kernel.send(content | {"stop_on_error": False}, metadata)
    assert output.error is None, output.error
    return output


def in_vs_code(number):
    return {"cellId": f"vscode-notebook-cell:/book.ipynb#W{number}sZmlsZQ%3D%3D"}


def in_colab(number):
    return {"colab": {"cell_id": f"cell{number}"}}


def test_an_export_from_vs_code_passes_the_commands_check(folder, capsys, monkeypatch):
    book = write_notebook(folder / "book.ipynb", *CELLS)
    (folder / "hello.txt").write_text("Hello")
    monkeypatch.setenv("JPY_SESSION_NAME", "book-jvsc-0d3c1e52.ipynb")
    with Kernel(folder) as kernel:
        run(kernel, f"__vsc_ipynb_file__ = {str(book)!r}\n%config Completer.use_jedi = False", {})
        for number, cell in enumerate(["%load_ext prompt_kit", *CELLS]):
            run(kernel, cell, in_vs_code(number))
            assert run(kernel, VS_CODES_OWN, {}).displays == []
        assert kernel.completions("%prompt show greet tone=w") == ["%prompt show greet tone=warm"]
        assert "Warning" not in run(kernel, "%prompt export server.py", in_vs_code(9)).text
    with on_stdio(folder / "server.py") as client:
        assert client.text("greet", tone="dry") == "Hello, in a dry tone."
    status, *said = command(capsys, "export", book, "-o", folder / "server.py", "--check")
    assert status == 0, said


@pytest.mark.parametrize("cell", [in_vs_code, in_colab])
def test_a_renamed_prompt_is_exported_under_its_new_name_alone(notebook, cell):
    for name in ("old", "new"):
        assert "Text" in run(notebook, f"%%prompt {name}\nText", cell(1)).text
    report = run(notebook, "%prompt export server.py", cell(2)).text
    assert ("Prompts: new\n" in report, "does not say which cells" in report) == (True, True), report
    assert '"old"' not in (notebook.folder / "server.py").read_text("utf-8")
