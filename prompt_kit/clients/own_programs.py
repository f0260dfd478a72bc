"""Finds the programs of this Python's environment, which need not have been activated."""

import os
import sys
import sysconfig


def search_path() -> str:
    """The PATH, with the environment's folder of programs first."""
    own, folders = sysconfig.get_path("scripts"), os.get_exec_path()
    if own in folders and sys.prefix == sys.base_prefix:
        return os.pathsep.join(folders)  # Moving a folder of the system up would hide the user's own programs.
    return os.pathsep.join([own, *(folder for folder in folders if folder != own)])
