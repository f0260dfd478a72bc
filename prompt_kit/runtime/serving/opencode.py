"""Prompts for opencode, which never tells a server what the person typed.

It asks with $1, $2 and so on for values, and keeps only the text of the answer. There it replaces each such number,
and runs each !`span` in a shell. It shows no error. A prompt that would not survive this is relayed: the answer has
the model call the prompt as a tool, with the real values, and opencode leaves a tool's result alone. Where there is
no tool, a prompt that could have it run a command is withheld.
"""

import re
from collections.abc import Awaitable, Callable, Iterable

from jinja2 import nodes
from mcp import MCPError

from ..arguments.signature import Argument
from ..catalog.handlers import Handlers
from ..catalog.prompts import Prompt, TemplatePrompt
from ..content.flattening import flattened
from ..content.results import text_message
from ..errors import RequestError
from ..options import Serving
from ..text import Json
from .asking import Context

DOLLAR = re.compile(r"\$(\d{1,9}|ARGUMENTS)")
_OPENS_A_SPAN = re.compile(r"!`(?!`)[^`]*`?|!\$[\dA$]\w*|\$(\d+|ARGUMENTS)`[^`]+`")
"""Also once values are filled in, or added at the end. One may be empty, end in ! or start with a backtick."""
_COULD_RUN = "opencode could run part of its text as a shell command."
_NEEDS_TOOLS = "Start its server with --tools."

Get = Callable[[Json], Awaitable[Json]]
"""The usual answer to `prompts/get` with these parameters."""


def is_opencode(context: Context) -> bool:
    """With no session, only the header says."""
    if greeting := context.session.client_params:
        return greeting.client_info.name == "opencode"
    headers = getattr(context.request, "headers", {})
    return bool(headers.get("user-agent", "").startswith("opencode"))


def placeholders(names: list[str]) -> dict[str, str]:
    return {name: f"${number}" for number, name in enumerate(names, start=1)}


def command_in(messages: list[Json]) -> str | None:
    """The first text that opencode could run, with or without --flatten."""
    found = (_OPENS_A_SPAN.search(each["content"]["text"]) for each in flattened(messages))
    return next((each[0] for each in found if each), None)


def without_commands(context: Context | None, params: Json, result: Json) -> Json:
    """For a host, which offers no prompt as a tool."""
    is_unsafe = "messages" in result and context and is_opencode(context) and command_in(result["messages"])
    return _refusal(params["name"], f"{_COULD_RUN} Use another client.") if is_unsafe else result


async def answer_opencode(handlers: Handlers, params: Json, get: Get, serving: Serving) -> Json:
    name, given = params["name"], params.get("arguments") or {}
    is_tool = name in handlers.registry.prompts and name not in handlers.registry.tools and serving.is_tool(name)
    has_real_values = given != placeholders(list(given))  # A version that sends them needs less help.
    if has_real_values or not is_tool:
        try:
            result = await get(params)
        except MCPError as error:
            if has_real_values:
                raise
            why = f"opencode does not pass on the values that I type. {_NEEDS_TOOLS}" if given else error.message
            return _refusal(name, why)
        if not command_in(result.get("messages", [])):
            return result
        if not is_tool:
            return _refusal(name, f"{_COULD_RUN} {_NEEDS_TOOLS}")
    prompt = handlers.registry.prompts[name]
    try:
        arguments = list((await handlers.signature_call(name).outcome()).arguments.values())
        if not has_real_values and (not arguments or _only_fills_in(prompt, arguments)):
            result = await get(params)
            messages = result["messages"]
            # A tool can give an image.
            if serving.flatten and all(each["content"]["type"] != "image" for each in messages):
                messages = flattened(messages)
            if _survives(messages, list(given.values()), prompt):
                return result
    except (MCPError, RequestError):
        pass  # The tool will tell the model what is wrong.
    return _said(_relay(name, list(given), handlers.registry.prompts))


def _only_fills_in(prompt: Prompt, arguments: list[Argument]) -> bool:
    """So it makes no difference when the values go in. Several lines would be joined into one."""
    if not isinstance(prompt, TemplatePrompt):
        return False
    if not all(each.required and each.type.is_free_text for each in arguments):
        return False
    if any(each.type.rules or each.type.multiline for each in arguments):
        return False
    found = prompt.template.parsed.tree.find_all(nodes.Node)
    names = {each.name for each in arguments}  # A global could hold a $1 of its own.
    return all(
        node.name in names if isinstance(node, nodes.Name) else isinstance(node, nodes.Output | nodes.TemplateData)
        for node in found
    )


def _survives(messages: list[Json], sent: list[str], prompt: Prompt) -> bool:
    match messages:
        case [{"role": "user", "content": {"type": "text", "text": str(text)}}]:
            has_own_dollar = sent and isinstance(prompt, TemplatePrompt) and DOLLAR.search(prompt.template.text)
            found = {each[0] for each in DOLLAR.finditer(text)}
            return found == set(sent) and not has_own_dollar and not command_in(messages)
    return False


def _tool_ending(name: str) -> str:
    """opencode puts the server's name, as the person's settings have it, before this."""
    return "_" + re.sub(r"[^\w-]", "_", name)


def _relay(name: str, arguments: list[str], all_names: Iterable[str]) -> str:
    ending = _tool_ending(name)
    request = f"Call the tool whose name ends in {ending} now. Its result is my request to you, so do what it says."
    if longer := [each for each in map(_tool_ending, all_names) if each != ending and each.endswith(ending)]:
        request += f" I do not mean one that ends in {' or '.join(longer)}."
    if not arguments:
        return request
    return (
        f"{request} Its arguments are, in order: {', '.join(arguments)}. "
        f"Pass on these values exactly, and leave out any that I did not give:\n\n$ARGUMENTS"
    )


def _refusal(name: str, why: str) -> Json:
    text = f"Do nothing but tell me this: the prompt {name} could not be used. {why}"
    return _said(DOLLAR.sub(r"$ \1", text).replace("`", "'"))  # Nothing that opencode would act on.


def _said(text: str) -> Json:
    return {"messages": [text_message("user", text)]}
