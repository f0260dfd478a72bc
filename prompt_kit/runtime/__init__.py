"""Everything between a client's strings and its messages.

An export carries these files under a package name of its own, so they import each other
relatively, and otherwise only the standard library, mcp (with what it brings) and jinja2.
"""

import sys
from pathlib import Path

from .sdk_import import import_sdk_lazily
from .sdk_version import check_sdk_version

check_sdk_version()
if sys._getframe().f_code.co_filename == getattr(sys.modules.get("__main__"), "__file__", None):
    import_sdk_lazily()  # This code is inside the single file that Python was started with.

FIRST_FOLDER = Path.cwd()
"""Where the process was when it imported the kit. Outside a notebook, paths start from there."""
