"""Other programs: where they are found, how a person types one's command, and ending what one has started."""

import os
import re
import shlex
import signal
import sys
import sysconfig
import time
from contextlib import suppress

GRACE_SECONDS = 1


def search_path() -> str:
    """The PATH, with the environment's folder of programs first, since it need not have been activated."""
    own, folders = sysconfig.get_path("scripts"), os.get_exec_path()
    if own in folders and sys.prefix == sys.base_prefix:
        return os.pathsep.join(folders)  # Moving a folder of the system up would hide the user's own programs.
    return os.pathsep.join([own, *(folder for folder in folders if folder != own)])


def typed(*words: object) -> str:
    """As a command line for this system's shell. Both of Windows' take double quotes, which no path there has."""
    texts = list(map(str, words))
    if sys.platform != "win32":
        return shlex.join(texts)
    return " ".join(text if re.fullmatch(r"[\w:./\\-]+", text) else f'"{text}"' for text in texts)


def end_group(leader: int) -> None:
    """Ends what is left of a process that was started in a session of its own. Windows has no such groups."""
    with suppress(ProcessLookupError, PermissionError):  # None is left.
        for stop in (signal.SIGTERM, signal.SIGKILL) if os.name == "posix" else ():
            os.killpg(leader, stop)
            deadline = time.monotonic() + GRACE_SECONDS
            while time.monotonic() < deadline:
                os.killpg(leader, 0)
                time.sleep(0.02)
