"""A model on loopback that speaks just enough of the clients' APIs, and keeps what it is sent.

It calls a tool when told to: by `CALL name {json}`, by a skill, or by a server that relays a prompt for opencode.
"""

import json
import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = "MOCK-DONE"
_CALL = re.compile(r"CALL (\S+) (\{.*\})", re.DOTALL)
_RELAY = re.compile(r"name ends in _(\S+) now\.(?:.*?in order: (.*?)\. .*?give:(.*))?", re.DOTALL)
_SKILL = re.compile(r"Call the tool `(\S+)` of this plugin")
_TYPED = re.compile(r"(?:\A\$\S+|puts it here: (?!\$ARGUMENTS))(.*?)(?:</skill-context>|\Z)", re.DOTALL)
"""Codex leaves the values in the typed line, and the others put them into the skill."""


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.last_words = None
        """The last conversation that it answered in words. Side requests, as for a title, offer no tools."""
        self.calls = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()


def parts_of(body):
    """The conversation as [role, kind, text], whatever the API. A tool's result has the role `tool`."""
    turns = body.get("messages") or body.get("contents") or body.get("input") or []
    found = [part for turn in turns for part in _parts(turn, turn.get("role", "user"))]
    return [part for part in found if part[0] not in ("system", "developer")]


def _parts(value, role):
    match value:
        case str(text) | {"text": str(text)}:
            return [[role, "text", text]]
        case list():
            return [part for each in value for part in _parts(each, role)]
        case (
            {"type": "tool_result", "content": result}
            | {"type": "function_call_output", "output": result}
            | {"functionResponse": {"response": {"output": result} | {"error": result}}}
        ):
            return _parts(result, "tool")
        case {"type": "image" | "image_url" | "input_image"} | {"inlineData": _}:
            return [[role, "image", ""]]
        case {"type": "input_audio"}:
            return [[role, "audio", ""]]
        case {"content": inner} | {"parts": inner} if inner:
            return _parts(inner, role)
    return []


def _tools(body):
    """Each as (namespace, name)."""
    for tool in body.get("tools") or []:
        for each in tool.get("functionDeclarations") or tool.get("tools") or [tool.get("function", tool)]:
            yield (tool["name"] if "tools" in tool else ""), each.get("name", "")


def _wanted_call(body):
    parts = parts_of(body)
    if any(role == "tool" for role, _, _ in parts):
        return None
    for _, _, text in reversed(parts):
        if told := _CALL.search(text):
            name, arguments = told[1], json.loads(told[2])
        elif told := _RELAY.search(text):
            name, arguments = told[1], dict(zip((told[2] or "").split(", "), shlex.split(told[3] or ""), strict=False))
        elif told := _SKILL.search(text):
            typed = next((found[1] for _, _, each in parts if (found := _TYPED.search(each))), "")
            names = re.findall(r"^- `(\w+)`:", text, re.MULTILINE)
            name, arguments = told[1], dict(zip(names, shlex.split(typed), strict=False))
        else:
            continue
        for namespace, tool in _tools(body):
            if f"_{tool}".replace("-", "_").endswith(f"_{name}".replace("-", "_")):
                return {"name": tool, "namespace": namespace, "arguments": arguments}
    return None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send("{}", status=404)

    do_HEAD = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0].lower()
        if "count" in path:
            self._send(json.dumps({"input_tokens": 1, "totalTokens": 1}))
            return
        call = _wanted_call(body)
        self.server.calls += 1
        apis = {"messages": _anthropic, "completions": _chat, "responses": _responses}
        events = apis.get(path.rpartition("/")[2], _gemini)(body, call, f"id{self.server.calls}")
        if body.get("stream") or "stream" in path:
            self._send("".join(map(_event, events)), "text/event-stream")
        else:
            self._send(json.dumps(events[0].get("message", events[0])))
        if body.get("tools") and not call:
            self.server.last_words = parts_of(body)

    def _send(self, text, kind="application/json", status=200):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _event(data):
    heading = f"event: {data['type']}\n" if "type" in data else ""
    return f"{heading}data: {json.dumps(data)}\n\n"


def _anthropic(body, call, unique):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": unique, "type": "message", "role": "assistant", "model": body["model"], "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    if call:
        block = {"type": "tool_use", "id": unique, "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _chat(body, call, unique):
    delta = {"content": DONE}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        delta = {"tool_calls": [{"index": 0, "id": unique, "type": "function", "function": function}]}
    choice = {"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": "tool_calls" if call else "stop"}
    chunk = {"id": unique, "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
    return [chunk | {"choices": [choice]}]


def _responses(body, call, unique):
    item = {"type": "message", "id": unique, "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
    if call:
        arguments = json.dumps(call["arguments"])
        item = {"type": "function_call", "call_id": unique, "name": call["name"], "arguments": arguments}
        item |= {"namespace": call["namespace"]} if call["namespace"] else {}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": unique}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": unique, "usage": usage}},
    ]


def _gemini(body, call, unique):
    part = {"functionCall": {"name": call["name"], "args": call["arguments"]}} if call else {"text": DONE}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}]
