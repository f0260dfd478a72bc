"""A folder's files are replaced all or not at all."""

import itertools
import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from packages import files_in, put

from prompt_kit.export.refusal import ExportRefused
from prompt_kit.export.targets import replacing
from prompt_kit.export.targets.folder import FolderTarget
from prompt_kit.export.targets.module import ModuleTarget

OLD = {"code.py": b"old", "same.txt": b"same", "data/gone.txt": b"gone", "was/folder": b"inner", "was-file": b"file"}
NEW = {"code.py": b"new", "same.txt": b"same", "more/added.txt": b"added", "was": b"file", "was-file/a": b"inner"}
AUTHORS = {".git/HEAD": "main", "LICENSE": "mine", "data/mine.txt": "mine"}


def exported(folder, files):
    FolderTarget(folder).write(files)
    put(folder, AUTHORS)
    return files_in(folder)


def failing_at(monkeypatch, step, error):
    """Makes that one of the writes and the renames raise."""
    calls = itertools.count()

    def failing(real, *given):
        if next(calls) == step:
            raise error
        return real(*given)

    monkeypatch.setattr(os, "fsync", partial(failing, os.fsync))
    monkeypatch.setattr(shutil, "move", partial(failing, shutil.move))


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
@pytest.mark.parametrize("is_undone_later", [False, True])
def test_an_export_that_is_stopped_at_any_step_leaves_the_old_one_whole(tmp_path, monkeypatch, error, is_undone_later):
    old, new = exported(tmp_path / "a", OLD), exported(tmp_path / "b", NEW)
    target = FolderTarget(tmp_path / "a")
    for step in itertools.count():
        with monkeypatch.context() as patch:
            failing_at(patch, step, error)
            if is_undone_later:  # As when the process is killed.
                patch.setattr(replacing, "undo_unfinished", lambda folder: None)
            try:
                target.write(NEW)
                break
            except error:
                pass
        if is_undone_later:
            with monkeypatch.context() as patch:
                failing_at(patch, 1, KeyboardInterrupt)
                try:
                    target.recover()
                except KeyboardInterrupt:
                    target.recover()
        assert files_in(target.path) == old
        assert not (target.path / "more").exists()
        target.refuse_foreign(NEW)
    target.recover()
    assert (step > 12, files_in(target.path)) == (True, new)


def test_the_next_export_undoes_one_that_was_killed(notebook, folder, monkeypatch):
    notebook.run("%%prompt p --quiet\nA", "%prompt export team --as package")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(replacing, "undo_unfinished", lambda folder: None)
        failing_at(patch, 20, KeyboardInterrupt)
        FolderTarget(folder / "team").write({"README.md": b"Other"})
    notebook.run("%prompt export team --as package", "%prompt export team --as package --check")
    assert not (folder / "team" / replacing.ASIDE).exists()


def test_a_module_and_its_folder_are_replaced_together(tmp_path, monkeypatch):
    target = ModuleTarget(tmp_path / "server.py")
    target.write({"server.py": b"old", "_server_runtime/a": b"old"})
    old = files_in(tmp_path)
    for step in itertools.count():
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            failing_at(patch, step, KeyboardInterrupt)
            target.write({"server.py": b"new", "_server_runtime/a": b"new"})
            break
        assert files_in(tmp_path) == old
    assert (step > 6, target.path.read_text(), (tmp_path / "_server_runtime/a").read_text()) == (True, "new", "new")


def test_a_full_disk_leaves_the_old_export_whole(fs):
    old = exported(Path("/team"), OLD)
    fs.set_disk_usage(fs.get_disk_usage().used + 2000)
    with pytest.raises(OSError, match="No space left"):
        FolderTarget(Path("/team")).write(NEW | {"zz.bin": bytes(5000)})
    assert files_in(Path("/team")) == old


@pytest.mark.parametrize("text", [b"same", b"changed"])
@pytest.mark.parametrize("name", ["Docs/STYLE.md", "docs/Style.md"])
def test_a_name_may_change_its_case_where_names_ignore_case(fs, name, text):
    fs.is_case_sensitive = False
    target = FolderTarget(Path("/team"))
    target.write({"Docs/Style.md": b"same"})
    target.write({name: text})
    assert {each: data for each, data in files_in(target.path).items() if each[0] != "."} == {name: text}


def test_an_authors_file_that_differs_only_in_case_is_not_the_kits(fs):
    fs.is_case_sensitive = True
    target = FolderTarget(Path("/team"))
    target.write({"Style.md": b"the kit's"})
    put(target.path, {"STYLE.md": "mine"})
    with pytest.raises(ExportRefused, match="were not written by prompt_kit"):
        target.refuse_foreign({"STYLE.md": b"new"})
