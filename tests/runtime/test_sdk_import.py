"""An export puts off the building of the SDK's validators, and nothing else notices."""

import subprocess
import sys

import pydantic
import pytest
from servers import export, on_pipes

pytestmark = pytest.mark.skipif(
    tuple(map(int, pydantic.VERSION.split(".")[:2])) < (2, 14), reason="an older pydantic builds them at once"
)

BUILDING = """
import gc
from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python
from prompt_kit.runtime.sdk_import import import_sdk_lazily

import_sdk_lazily()
from mcp import types

class Own(BaseModel):
    number: int

assert Own.__pydantic_complete__ and TypeAdapter(list[Own]).pydantic_complete
assert not (types.TextContent.__pydantic_complete__ or types.server_result_adapter.pydantic_complete)
message = types.PromptMessage.model_validate({"role": "user", "content": {"type": "text", "text": "A"}})
assert to_jsonable_python(message.content)["text"] == "A"
for each in gc.get_objects():
    if type(each) is TypeAdapter:
        each.rebuild()
    elif type(each) is type(BaseModel) and each.__module__.startswith("mcp"):
        each.model_rebuild()
"""
CELL = """
from prompt_kit import kit

@kit.prompt
def built(word: str):
    from mcp import types

    return str(types.CreateMessageRequest.__pydantic_complete__) if word == "now" else word
"""


def test_each_of_the_sdks_types_can_be_built_later():
    subprocess.run([sys.executable, "-c", BUILDING], check=True)


def test_only_a_server_that_owns_its_process_puts_it_off(tmp_path):
    server = export(tmp_path, CELL)
    with on_pipes(server) as pipes:
        result = pipes.result("prompts/get", name="built", arguments={"word": "now"})
        assert result["messages"][0]["content"]["text"] == "False"
    importing = "from server import kit; assert kit.get('built', word='now').text == 'True'"
    subprocess.run([sys.executable, "-c", importing], cwd=tmp_path, check=True)
