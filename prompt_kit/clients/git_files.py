"""Reads one file of the repository that a `git+` URL names, without a checkout and without a question."""

import os
import posixpath
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote, urlsplit

from ..runtime.hints import shorten
from .processes import end_group

SECONDS = 20
# Git, its credential manager and ssh each have a way to ask of their own.
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}
# A Git hook that runs the command has these, and they would turn Git to the author's own repository.
_OF_A_REPOSITORY = re.compile(r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|SHALLOW_FILE)")


class GitFailed(Exception):
    pass


@dataclass(frozen=True)
class GitAddress:
    repository: str
    revision: str
    folder: str

    @classmethod
    def read(cls, url: str) -> "GitAddress":
        """From `git+URL@REVISION#subdirectory=FOLDER`, as pip and uv read it."""
        parts = urlsplit(url.partition("+")[2])
        path, revision = parts.path.rsplit("@", 1) if "@" in parts.path else (parts.path, "")
        folder = parse_qs(parts.fragment).get("subdirectory", [""])[0].strip("/")
        return cls(f"{parts.scheme}://{parts.netloc}{path}", unquote(revision) or "HEAD", folder)

    @property
    def last_name(self) -> str:
        return posixpath.basename(self.folder or unquote(self.repository).rstrip("/")).removesuffix(".git")


def file_in(address: GitAddress, name: str) -> bytes:
    """The clone holds only commits, among which any revision can be found. Git fetches the file when it is read."""
    deadline, path = time.monotonic() + SECONDS, posixpath.normpath(posixpath.join(address.folder, name))
    with tempfile.TemporaryDirectory(prefix="prompt-kit-", ignore_cleanup_errors=True) as scratch:
        cloning = ["clone", "--quiet", "--bare", "--template=", "--filter=tree:0", "--", address.repository, "."]
        _git(cloning, scratch, deadline)
        return _git(["--git-dir=.", "cat-file", "--", "blob", f"{address.revision}:{path}"], scratch, deadline)


def _git(words: list[str], folder: str, deadline: float) -> bytes:
    env = {name: value for name, value in os.environ.items() if not _OF_A_REPOSITORY.fullmatch(name)} | _NO_QUESTIONS
    # Not pipes, which a lingering ssh would hold open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                ["git", *words],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,  # With no terminal, ssh cannot ask.
            )
        except OSError:
            raise GitFailed("Git is not installed") from None
        try:
            status = process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            raise GitFailed(f"Git had no answer in {SECONDS} seconds") from None
        finally:
            if process.poll() is None:
                end_group(process.pid)
                process.kill()
                process.wait()
        (errors if status else output).seek(0)
        if not status:
            return output.read()
        said = [line for line in errors.read().decode(errors="replace").splitlines() if not line.startswith("warning")]
        raise GitFailed(f'Git said "{shorten(said[0].removeprefix("fatal: "), 200)}"' if said else "Git failed")
