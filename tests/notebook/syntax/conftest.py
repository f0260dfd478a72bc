import pytest

from prompt_kit.notebook.session.session import Session
from prompt_kit.runtime.errors import DefinitionError


class Cells:
    """Runs cells in this process, which is all that reading and defining one needs."""

    def __init__(self, kit):
        self.kit, self.session = kit, Session(kit, {"kit": kit})

    def python(self, code):
        exec(code, self.session.namespace)

    def warnings(self, cell):
        line, _, body = cell.partition("\n")
        kind, _, line = line.removeprefix("%%").partition(" ")
        return "\n".join(self.session.run_cell(kind, line, body)[1])

    def error(self, cell):
        with pytest.raises(DefinitionError) as raised:
            self.warnings(cell)
        return str(raised.value)

    def assert_sound(self, cell):
        assert self.warnings(cell) == ""
        connection = self.session.connection
        entry = connection.entry("p")
        assert not connection.preview(entry, next(iter(entry.examples), {}), fill=True).error


@pytest.fixture
def cells(kit):
    return Cells(kit)
