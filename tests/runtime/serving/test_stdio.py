import sys

import anyio
from mcp import Client, StdioServerParameters
from servers import export

# What Windows' selector loop can do: wait for sockets, and for nothing else.
AS_ON_WINDOWS = """
import asyncio, os, runpy, select, selectors, stat, sys
import mcp
del select.PIPE_BUF
selectors.DefaultSelector, usual = selectors.SelectSelector, select.select

def only_sockets(readers, writers, others, *timeout):
    for each in (*readers, *writers):
        if not stat.S_ISSOCK(os.fstat(each if isinstance(each, int) else each.fileno()).st_mode):
            raise OSError(10038, "An operation was attempted on something that is not a socket")
    return usual(readers, writers, others, *timeout)

select.select = only_sockets
selectors.SelectSelector._select = staticmethod(only_sockets)
runpy.run_path(sys.argv.pop(), run_name="__main__")
"""


def test_it_serves_where_the_event_loop_cannot_wait_for_a_pipe(folder):
    words = ["-c", AS_ON_WINDOWS, str(export(folder, "%%prompt p\nHi"))]

    async def asking():
        with anyio.fail_after(120):
            async with Client(StdioServerParameters(command=sys.executable, args=words)) as client:
                return await client.get_prompt("p")

    assert anyio.run(asking).messages[0].content.text == "Hi"
