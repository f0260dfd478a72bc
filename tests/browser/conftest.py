import pytest
from lab import jupyterlab
from sample_cells import SETUP


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with jupyterlab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def opened():
    """The test's notebooks. None may ask anything of another host, or have an error in the kit's scripts."""
    notebooks = []
    yield notebooks
    for each in notebooks:
        each.close()
        assert each.outside_requests == []
        assert [stack for stack in each.script_errors if "extensions/prompt-kit" in stack or "blob:" in stack] == []


@pytest.fixture
def start(lab, opened, request):
    """Opens and runs a notebook of these cells, after SETUP."""

    def start(*cells, name=f"{request.node.name}.ipynb", **window):
        opened.append(lab.open(lab.write(name, SETUP, *cells), **window).run_all())
        return opened[-1]

    return start
