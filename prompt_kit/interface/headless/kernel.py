"""A kernel of this interpreter, for one command.

Jupyter's manager is not used. It picks the ports before the kernel binds them, so another program can take one first.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.launcher import launch_kernel
from jupyter_client.win_interrupt import send_interrupt

from ...clients.processes import end_group, typed
from ...runtime.kit_error import KitError

KERNEL_SIDE = f"__import__('importlib').import_module('{__package__}.kernel_side')"
STOPPED = "Note: "
"""How the line on stderr starts with which the kernel says that a cell's error is no failure."""
STREAMED = "application/vnd.prompt-kit.streamed"
"""The type of what a verb prints before it ends. Plain stdout would mix with what the author's code prints."""
# The imports take a third less time with the garbage collector off. `begin` turns it on again.
_PRELOAD = f"__import__('gc').disable(); {KERNEL_SIDE}"
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 5


class KernelEnded(Exception):
    pass


class FreshKernel:
    """It loads the kit while the caller reads the notebook, and is waited for as long as it lives."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._client = BlockingKernelClient(connection_file=str(scratch / "kernel.json"))
        self._client.context.rcvhwm = 0  # A flood of output must not push out the message that ends its cell.
        self._is_connected = False
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", self._client.connection_file]
        command += ["--HistoryManager.hist_file=:memory:", f"--IPKernelApp.exec_lines={_PRELOAD}"]
        # Nothing of the kernel's may reach stdout, which can be a pipe to a JSON reader.
        self._process: Any = launch_kernel(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=str(folder)
        )

    def run(self, source: str, on_output: Callable[[dict[str, Any]], object], *, store_history: bool) -> bool:
        """Says whether it ran without an error."""
        self._connect()
        sent = self._client.execute(source, store_history=store_history, allow_stdin=False, stop_on_error=False)
        for content in self._answers(self._client.get_iopub_msg, sent):
            if content.get("execution_state") == "idle":
                break
            on_output(content)
        return bool(next(self._answers(self._client.get_shell_msg, sent))["status"] == "ok")

    def interrupt(self) -> None:
        if sys.platform == "win32":
            send_interrupt(self._process.win32_interrupt_event)
        elif self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGINT)

    def close(self) -> None:
        try:
            if self._is_connected:
                self.interrupt()
                self._client.shutdown()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_EXIT_SECONDS)
        finally:
            self._process.kill()
            self._process.wait()
            end_group(self._process.pid)
            self._client.context.destroy(linger=0)

    def _connect(self) -> None:
        """The kernel writes down its ports once it has them. Its output is lost until the first of it has come."""
        while not self._is_connected:
            if self._process.poll() is not None:
                line = typed(*self._process.args[:3])
                raise KitError(f"The kernel ended as it started. To see why, run `{line}` in the notebook's folder.")
            try:
                self._client.load_connection_file()
            except (OSError, ValueError):
                time.sleep(_POLL_SECONDS)
                continue
            self._client.kernel_info()
            with suppress(Empty):
                self._is_connected = bool(self._client.get_iopub_msg(timeout=_POLL_SECONDS)["parent_header"])

    def _answers(self, receive: Callable[..., Any], request_id: str) -> Iterator[dict[str, Any]]:
        while True:
            try:
                message = receive(timeout=_POLL_SECONDS)
            except Empty:
                if self._process.poll() is not None:
                    raise KernelEnded from None
            else:
                if message["parent_header"].get("msg_id") == request_id:
                    yield message["content"]
