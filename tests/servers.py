"""Reaches an exported file as clients and importers do."""

import importlib.util
import sys
import tempfile
from contextlib import asynccontextmanager

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

MODERN = "2026-07-28"
ERAS = [MODERN, "legacy"]

# Runs a file with everything that a bare interpreter lacks made unimportable.
BARE = """
import runpy, sys
for name in ("prompt_kit", "IPython", "ipykernel", "ipywidgets", "nbformat", "nbclient", "traitlets", "markdown_it"):
    sys.modules[name] = None
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@asynccontextmanager
async def connected(server, *flags, mode=MODERN, env=None, **options):
    """The SDK's client on the file as a subprocess, started from another folder."""
    with tempfile.TemporaryDirectory() as elsewhere, server.with_suffix(".log").open("w") as log:
        parameters = StdioServerParameters(
            command=sys.executable, args=["-c", BARE, str(server), *flags], cwd=elsewhere, env=env
        )
        async with Client(stdio_client(parameters, errlog=log), mode=mode, cache=None, **options) as client:
            yield client


def ask(server, question, *flags, **options):
    async def asking():
        with anyio.fail_after(120):
            async with connected(server, *flags, **options) as client:
                return await question(client)

    return anyio.run(asking)


def wire(result):
    dumped = result.model_dump(by_alias=True, exclude_none=True, mode="json")
    return {name: value for name, value in dumped.items() if name not in ("_meta", "resultType", "ttlMs", "cacheScope")}


def imported(server):
    spec = importlib.util.spec_from_file_location("exported_server", server)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
