"""A frozen value as a statement of the export."""

import base64
import hashlib
import pickletools
import re
import zlib

from ...notebook.selection.statements import Frozen
from ...notebook.session.journal import FrozenValue
from ...notebook.tracking.process import NUMPY_RANDOM, RANDOM
from .header import PACKAGE

_BEGINS, _ENDS = "# Frozen: ", "# End of the frozen value."
_VALUE = re.compile(rf"^({_BEGINS}.*\n)(?s:.*?)^{_ENDS}$".encode(), re.MULTILINE)
_SETTERS = {RANDOM: '__import__("random").setstate', NUMPY_RANDOM: '__import__("numpy").random.set_state'}


def pickle_name(frozen: Frozen) -> str:
    return f"frozen/{hashlib.sha256(frozen.value.pickled).hexdigest()[:16]}.pickle"


def is_pickle(name: str) -> bool:
    return bool(re.search(r"(^|_runtime/)frozen/\w{16}\.pickle$", name))


def frozen_source(frozen: Frozen, *, thin: bool) -> str:
    value = frozen.value.literal
    if value is None and thin:
        encoded = base64.encodebytes(zlib.compress(frozen.value.pickled, 1)).decode()
        value = f'{PACKAGE}.thaw("""\n{encoded}""", globals())'
    elif value is None:
        value = f'{PACKAGE}.thaw_file("{pickle_name(frozen)}", globals())'
    statement = f"{_SETTERS[frozen.name]}({value})" if frozen.name in _SETTERS else f"{frozen.name} = {value}"
    return f"{_BEGINS}{frozen.name}, from code and files with the checksum {frozen.value.inputs}.\n{statement}\n{_ENDS}"


def without_frozen_values(contents: bytes) -> bytes:
    return _VALUE.sub(rb"\1", contents)


def size_of(value: FrozenValue) -> int:
    return len(value.pickled) if value.literal is None else len(value.literal.encode())


def texts_in(value: FrozenValue) -> str:
    """For the search for secrets. A key stays in front of its value."""
    if value.literal is not None:
        return value.literal
    parts = (part for _, part, _ in pickletools.genops(value.pickled) if isinstance(part, str | bytes))
    return ": ".join(part if isinstance(part, str) else part.decode("latin-1") for part in parts)
