"""`%prompt serve` and `stop`."""

import json
import re
import socket

import anyio
import pytest
from mcp import Client, types
from programs import is_listening
from servers import ERAS, MODERN, client_of


def serve(notebook):
    return re.search(r"http://127\.0\.0\.1:(\d+)/mcp", notebook.run("%prompt serve --port 0").stdout)


@pytest.mark.parametrize("mode", ERAS)
def test_a_client_is_told_of_a_rerun_and_gets_the_new_text(notebook, mode):
    notebook.run("%%prompt p\nOld.")
    url = serve(notebook)

    async def converse():
        told = anyio.Event()

        async def on_message(message):
            if isinstance(message, types.PromptListChangedNotification):
                told.set()

        with anyio.fail_after(90):
            async with Client(url[0], mode=mode, message_handler=on_message) as client:
                before = await client.get_prompt("p")
                assert mode == MODERN or client.server_capabilities.prompts.list_changed
                if mode == MODERN:
                    async with client.listen(prompts_list_changed=True) as notices:
                        await anyio.to_thread.run_sync(notebook.run, "%%prompt p\nNew.")
                        await anext(aiter(notices))
                while mode != MODERN and not told.is_set():  # Its stream for notices opens in its own time.
                    await anyio.to_thread.run_sync(notebook.run, "%%prompt p\nNew.")
                    await anyio.sleep(0.2)
                return [each.messages[0].content.text for each in (before, await client.get_prompt("p"))]

    assert anyio.run(converse) == ["Old.", "New."]
    assert "Stopped serving" in notebook.run("%prompt stop").stdout
    assert not is_listening(int(url[1]))


def test_a_client_is_told_of_a_tool_that_is_added_or_edited(notebook):
    url = serve(notebook)[0]

    async def converse():
        with anyio.fail_after(90):
            async with Client(url) as client, client.listen(tools_list_changed=True) as notices:
                for words in ("Old.", "New."):
                    cell = f"from prompt_kit import kit\n@kit.tool\ndef t():\n    return {words!r}"
                    await anyio.to_thread.run_sync(notebook.run, cell)
                    await anext(aiter(notices))
                    assert (await client.call_tool("t", {})).content[0].text == words

    anyio.run(converse)
    assert "Tools:\n  t" in notebook.run(f"%prompt connect {url}").text


def test_serving_again_keeps_the_address_and_a_taken_port_is_named(notebook):
    assert "Nothing is being served" in notebook.run("%prompt stop").stdout
    url = serve(notebook)
    assert url[0] in notebook.run("%prompt serve").stdout
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another port" in notebook.fails(f"%prompt serve --port {taken.getsockname()[1]}")
    assert is_listening(int(url[1]))


def test_connecting_by_url(notebook):
    notebook.run("%%prompt p\nHello.")
    url = serve(notebook)[0]
    assert json.loads(notebook.run(f"%prompt connect --json {url}").stdout)["prompts"][0]["name"] == "p"
    notebook.run("%prompt stop")
    assert "cannot be reached" in notebook.fails(f"%prompt connect --json {url}")


def test_other_threads_get_the_settings_that_a_cell_made(fresh_kernel):
    fresh_kernel.run(
        "%load_ext prompt_kit",
        "import decimal, numpy\ndecimal.getcontext().prec = 3\nnumpy.set_printoptions(precision=2)",
        "def thirds():\n    return f'{decimal.Decimal(2) / 3} {numpy.array([2 / 3])}'",
        "%%prompt p --quiet\nglobal thirds\n---\n{{ thirds() }}",
    )
    with client_of(serve(fresh_kernel)[0]) as client:
        assert client.text("p") == fresh_kernel.get("p") == "0.667 [0.67]"
    # As a widget asks.
    asking = "get_ipython().prompt_kit_magics.session.connection.request, 'prompts/get', {'name': 'p'}"
    pool = "__import__('concurrent.futures').futures.ThreadPoolExecutor()"
    assert "0.667 [0.67]" in str(fresh_kernel.value(f"{pool}.submit({asking}).result()"))
