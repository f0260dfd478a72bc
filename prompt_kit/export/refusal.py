"""Why no file was written."""

from ..runtime.errors import KitError

KEEP_MEND = "make `#| keep` the first line of that cell"


class ExportRefused(KitError):
    """The export would not have been right."""
