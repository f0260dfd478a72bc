"""Hears what Python code does outside its process: its files, its requests and the programs that it starts."""

import os
import re
import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import cache, wraps
from typing import Any

from .modules import is_importing


class Act(StrEnum):
    """Each value is completed by a file, a host or a program."""

    READ = "reads"
    WRITE = "writes"
    CALL = "sends data to"
    FETCH = "fetches from"
    CONNECT = "connects to"
    START = "starts"
    UNKNOWN = "ran before %load_ext, and uses"


HARMFUL = frozenset({Act.WRITE, Act.CALL, Act.UNKNOWN})
"""What is never done again unasked."""
Listener = Callable[[Act, str], None]

_REPLACING = os.O_TRUNC | os.O_APPEND | os.O_EXCL | os.O_WRONLY
_REQUEST = re.compile(rb"(?:(GET|HEAD|OPTIONS)|POST|PUT|PATCH|DELETE|PRI) (?:/|https?://|\* HTTP)")
_HOST = re.compile(rb"(?i)\r\nhost: *([!-~]+)")
_BODY = re.compile(rb"(?i)\r\n(content-length: *[1-9]|transfer-encoding:)")
_listeners: list[Listener] = []


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """To every thread but the kit's own, on which previews run. What an import does is its library's business."""
    _install()
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()


@cache  # An audit hook cannot be removed.
def _install() -> None:
    sys.addaudithook(_hear)
    # No event tells what goes through a connection that is kept alive. These get a request before it is encrypted.
    senders = {socket.socket: ["send", "sendall", "sendmsg"], ssl.SSLSocket: ["send"], ssl.SSLObject: ["write"]}
    for kind, names in senders.items():
        for name in filter(dir(kind).__contains__, names):
            setattr(kind, name, _overheard(getattr(kind, name), takes_pieces=name == "sendmsg"))


def _overheard(send: Callable[..., Any], *, takes_pieces: bool) -> Callable[..., Any]:
    @wraps(send)
    def sending(connection: Any, data: Any, *others: Any, **options: Any) -> Any:
        if _listeners:
            data = list(data) if takes_pieces else data
            with suppress(IndexError, TypeError):  # It is no buffer, which `send` will report.
                head = bytes(memoryview(data[0] if takes_pieces else data)[:8192])
                if request := _REQUEST.match(head):
                    host = found[1].decode() if (found := _HOST.search(head)) else "a server"
                    _tell(Act.FETCH if request[1] and not _BODY.search(head) else Act.CALL, host)
        return send(connection, data, *others, **options)

    return sending


def _hear(event: str, details: tuple[Any, ...]) -> None:
    if not _listeners:
        return
    match event:
        case "open":  # A file that is opened for both, as a database is, shows by its time whether it was written.
            _tell_of_file(Act.WRITE if details[2] & _REPLACING else Act.READ, details[0])
        case "os.listdir" | "os.scandir":
            _tell_of_file(Act.READ, details[0])
        case "os.remove" if details[1] in (None, -1):  # Otherwise it is a part of `rmtree`.
            _tell_of_file(Act.WRITE, details[0])
        case "os.truncate" | "shutil.rmtree":
            _tell_of_file(Act.WRITE, details[0])
        case "os.rename":
            _tell_of_file(Act.WRITE, details[0])
            _tell_of_file(Act.WRITE, details[1])
        case "sqlite3.connect" if str(details[0]) not in ("", ":memory:"):
            _tell(Act.CONNECT, str(details[0]))
        case "socket.connect" | "socket.sendto":
            _tell(Act.CONNECT, str(details[1][0] if isinstance(details[1], tuple) else details[1]))
        case "subprocess.Popen" | "os.posix_spawn" | "os.exec" | "os.system":
            _tell(Act.START, "a program")


def _tell_of_file(act: Act, name: Any) -> None:
    with suppress(OSError, TypeError):  # It is a descriptor, or the working folder is gone.
        _tell(act, os.path.abspath(os.fsdecode(name)))  # noqa: PTH100 (a Path takes ten times as long)


def _tell(act: Act, subject: str) -> None:
    if not threading.current_thread().name.startswith("prompt-kit") and (act is Act.READ or not is_importing()):
        for listener in _listeners[-1:]:
            listener(act, subject)
