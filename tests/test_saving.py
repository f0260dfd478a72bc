import stat

import pytest

from prompt_kit.saving import write_atomically


def test_a_replaced_file_keeps_its_mode(folder):
    path = folder / "server.py"
    path.write_text("old")
    path.chmod(0o750)
    write_atomically(path, b"new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode), list(folder.iterdir())) == ("new", 0o750, [path])


def test_a_write_that_fails_leaves_the_old_file_alone(folder):
    path = folder / "server.py"
    path.write_text("old")
    with pytest.raises(TypeError):
        write_atomically(path, "not bytes")
    assert (path.read_text(), list(folder.iterdir())) == ("old", [path])
