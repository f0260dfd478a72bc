"""An environment with the SDK's first major version is told so."""

import subprocess
import sys

import pytest
from servers import export


@pytest.fixture(scope="module")
def old_environment(tmp_path_factory):
    """A folder with an export, and with mcp as pip would leave its version 1."""
    folder = export(tmp_path_factory.mktemp("old"), "%%prompt hello\nHello.").parent
    for name in ("mcp", "mcp-1.30.0.dist-info"):
        (folder / name).mkdir()
    (folder / "mcp/__init__.py").touch()
    return folder


@pytest.mark.parametrize("words", [["-c", "from prompt_kit import kit"], ["-c", "import server"], ["server.py"]])
def test_the_version_and_the_fix_are_named(old_environment, words):
    done = subprocess.run([sys.executable, *words], cwd=old_environment, capture_output=True, text=True)
    last = done.stderr.splitlines()[-1]
    assert last.startswith("ImportError: ")
    assert "has mcp 1.30.0" in last
    assert 'pip install "mcp>=2.4.1,<3"' in last
