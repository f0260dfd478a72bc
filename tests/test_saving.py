import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from prompt_kit.checks.snapshot_file import read_snapshots, write_snapshots
from prompt_kit.evals.stored_runs import save_runs, saved_runs
from prompt_kit.export.refusal import ExportRefused
from prompt_kit.export.targets.archive import ArchiveTarget
from prompt_kit.export.targets.folder import FolderTarget
from prompt_kit.export.targets.module import ModuleTarget
from prompt_kit.importers.importing import ImportRefused, import_prompts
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


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner(folder):
    (folder / "a").write_text("old")
    os.chown(folder / "a", 12, 34)
    write_atomically(folder / "a", b"new")
    assert ((folder / "a").stat().st_uid, (folder / "a").stat().st_gid) == (12, 34)


def imports(path, text="Text", *, force=True):
    (source := path.with_name(f"{text}.md")).write_text(text)
    return import_prompts([source], path, given_format=None, positional=None, force=force)


@pytest.mark.parametrize(
    ("write", "word"),
    [
        (imports, "%%prompt"),
        (lambda path: write_snapshots(path, {"pinned": []}), "pinned"),
        (lambda path: save_runs(path, {}), "format"),
        (lambda path: ModuleTarget(path).write({path.name: b"exported"}), "exported"),
        (lambda path: ArchiveTarget(path).write({"packed": b""}), "packed"),
    ],
    ids=["import", "snapshots", "saved run", "file", "bundle"],
)
def test_links_stay_and_their_target_is_written(folder, tmp_path, write, word):
    real = tmp_path / "real"
    real.write_text('{"prompts": {}}')
    real.chmod(0o600)
    (folder / "near").symlink_to("../real")
    (folder / "link").symlink_to("near")
    write(folder / "link")
    assert [(folder / name).readlink().name for name in ("link", "near")] == ["near", "real"]
    assert (word.encode() in real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o600)


def test_a_link_to_nothing_gets_its_file(folder):
    (folder / "link").symlink_to("real")
    write_snapshots(folder / "link", {"pinned": []})
    assert ((folder / "link").is_symlink(), read_snapshots(folder / "real")) == (True, {"pinned": []})


@pytest.mark.parametrize(("target", "cause"), [("link", "symbolic links"), ("pipe", "not a regular file")])
def test_a_link_to_what_cannot_be_a_file_is_left_alone(folder, target, cause):
    os.mkfifo(folder / "pipe")
    (folder / "link").symlink_to(target)
    with pytest.raises(OSError, match=cause):
        write_atomically(folder / "link", b"new")
    assert ((folder / "link").readlink().name, (folder / "pipe").is_fifo()) == (target, True)


def test_a_package_follows_no_link_out_of_its_folder(package, tmp_path):
    FolderTarget(package).write({"a.txt": b"one"})
    (package / "a.txt").symlink_to((package / "a.txt").rename(tmp_path / "moved"))
    with pytest.raises(ExportRefused, match="a link that leads out"):
        FolderTarget(package).write({"a.txt": b"two"})
    assert (tmp_path / "moved").read_text() == "one"


def at_once(monkeypatch, write, texts):
    """Each writer has made its checks before any puts a file in place. Gives each one's error."""
    everyone, waited, fsync = threading.Barrier(len(texts), timeout=90), set(), os.fsync

    def fsync_together(descriptor):
        if threading.get_ident() not in waited:
            waited.add(threading.get_ident())
            everyone.wait()
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", fsync_together)
    with ThreadPoolExecutor(len(texts)) as pool:
        futures = {text: pool.submit(write, text) for text in texts}
    return {text: future.exception() for text, future in futures.items()}


def test_of_several_imports_to_one_path_only_one_succeeds(folder, monkeypatch):
    errors = at_once(monkeypatch, lambda text: imports(folder / "n.ipynb", text, force=False), "ABC")
    (winner,) = [text for text in errors if not errors[text]]
    assert f"%%prompt {winner}" in (folder / "n.ipynb").read_text()
    assert sum(isinstance(each, ImportRefused) and "exists" in str(each) for each in errors.values()) == 2
    assert len(list(folder.iterdir())) == 4


def test_an_export_to_a_folder_gives_way_to_one_at_work(package, monkeypatch):
    def second(descriptor=None):
        with pytest.raises(FileExistsError):
            FolderTarget(package).write({"a": b"second"})

    monkeypatch.setattr(os, "fsync", second)
    FolderTarget(package).write({"a": b"first"})
    assert (package / "a").read_text() == "first"


def test_a_saved_run_keeps_what_was_saved_meanwhile(folder):
    (path := folder / "a.scores.json").write_text('{"prompts": {"other": {"model": "m", "scores": {}}}}')
    save_runs(path, {})
    assert saved_runs(path)["other"].model == "m"
