"""Clients that write JSON-RPC by hand. The SDK's would take more time than the servers that it measured."""

import http.client
import itertools
import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from programs import free_port, listening
from servers import MODERN, greeting

LEGACY = "2025-11-25"
_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": greeting(MODERN)["clientInfo"],
}
# The one setting that is not a default: FastMCP would ask PyPI for a newer version as it starts.
_QUIETLY = {"env": os.environ | {"FASTMCP_CHECK_FOR_UPDATES": "off"}, "stderr": subprocess.DEVNULL}


class _Client:
    def __init__(self, version):
        self.version, self._ids = version, itertools.count(1)

    def add_session(self):
        if self.version != MODERN:
            self.ask("initialize", **greeting(self.version))
            self._notify({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return self

    def send(self, method, **params):
        envelope = {"_meta": _ENVELOPE} if self.version == MODERN else {}
        self._write({"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params | envelope})

    def result(self):
        reply = json.loads(self._read())
        if "result" not in reply:
            raise SystemExit(f"A server answered {reply}")
        return reply["result"]

    def ask(self, method, **params):
        self.send(method, **params)
        return self.result()


class StdioClient(_Client):
    def __init__(self, version, process):
        super().__init__(version)
        self.process = process

    def _write(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    _notify = _write

    def _read(self):
        line = self.process.stdout.readline()
        self.answered_at = time.perf_counter()
        if not line:
            raise SystemExit(f"{self.process.args[1]} ended. Run it to see why.")
        return line


class HttpClient(_Client):
    def __init__(self, version, port):
        super().__init__(version)
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": version,
        }

    def close(self):
        self._connection.close()

    def _write(self, message):
        headers = dict(self._headers)
        if self.version == MODERN:
            headers |= {"Mcp-Method": message["method"], "Mcp-Name": message["params"]["name"]}
        self._connection.request("POST", "/mcp", json.dumps(message).encode(), headers)

    def _notify(self, message):
        self._write(message)
        self._read()

    def _read(self):
        response = self._connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        body = response.read()
        return body.partition(b"data:")[2] if "event-stream" in response.getheader("Content-Type", "") else body


@contextmanager
def on_stdio(server, version=LEGACY):
    with subprocess.Popen(
        [sys.executable, server], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **_QUIETLY
    ) as process:
        try:
            yield StdioClient(version, process).add_session()
        finally:
            process.kill()


@contextmanager
def on_http(server):
    """The process, with its `port`."""
    port = free_port()
    with listening([sys.executable, server, "--http", port], port, stdout=subprocess.DEVNULL, **_QUIETLY) as process:
        process.port = port
        yield process


def connected(process, version):
    return closing(HttpClient(version, process.port).add_session())


def cpu_seconds(process):
    """By the clock that clock_getcpuclockid(3) names. The figures in /proc count only hundredths of a second."""
    return time.clock_gettime(~process.pid << 3 | 2)


def peak_mib(process):
    """From /proc, since getrusage would count what the process inherited from this one."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
