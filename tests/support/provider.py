"""A stand-in for a model's provider on loopback, in OpenAI's and Anthropic's wire formats. It keeps what it is sent."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

KEY = "sk-Stand1n" + "Ab3" * 10
OPENAI, ANTHROPIC = "openai-chat:gpt-4o-mini", "anthropic:claude-haiku-4-5"
BOTH = [OPENAI, ANTHROPIC]


@dataclass
class Refusal:
    status: int
    message: str = "No."
    code: str = "invalid_request_error"


@dataclass
class Streamed:
    """Each piece is text, an Event to wait for, or one of the two ways to break off."""

    pieces: list
    finish: str = "stop"


class Calls(Streamed):
    """Each call is a tool's name and its arguments. Those that are a string go out as they are."""

    def __init__(self, *calls, said=""):
        super().__init__([said] if said else [], "tool_calls")
        self.calls = [(f"call_{uuid4().hex[:8]}", name, arguments) for name, arguments in calls]


def _spelt(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def tools_in(body):
    return {each.get("function", each)["name"]: each.get("function", each) for each in body.get("tools", ())}


def results_in(body):
    """The text of each tool's result in a request."""
    blocks = [one for each in body["messages"] for one in (each["content"] if _has_blocks(each) else [each])]
    return [text_in({"messages": [each]}) for each in blocks if {"tool_call_id", "tool_use_id"} & each.keys()]


def _has_blocks(message):
    return isinstance(message.get("content"), list)


HANG_UP, END_EARLY = object(), object()


def text_in(body):
    """All the text of a request."""
    contents = (each.get("content") or "" for each in body["messages"])
    return "\n".join(
        each if isinstance(each, str) else "\n".join(one.get("text", "") for one in each) for each in contents
    )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        body, provider = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        provider.requests.append(body)
        provider.keys.add(
            self.headers.get("x-api-key") or self.headers.get("Authorization", "").removeprefix("Bearer ")
        )
        wire = _Anthropic(body) if "/messages" in self.path else _OpenAI(body)
        with suppress(ConnectionError):  # The client has stopped the reply.
            self._answer(wire, provider.respond(body))

    def _answer(self, wire, answer):
        if isinstance(answer, Refusal):
            error = {"type": answer.code, "code": answer.code, "message": answer.message}
            return self._send(answer.status, {"type": "error", "error": error})
        answer = (
            Streamed([answer[: len(answer) // 2], answer[len(answer) // 2 :]]) if isinstance(answer, str) else answer
        )
        calls = getattr(answer, "calls", ())
        if not wire.body.get("stream"):
            return self._send(200, wire.whole("".join(answer.pieces), answer.finish, calls))
        self._head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._events(wire.opening())
        for piece in answer.pieces:
            if piece in (HANG_UP, END_EARLY):
                self.close_connection = True
                return None if piece is HANG_UP else self.wfile.write(b"0\r\n\r\n")
            piece.wait(90) if isinstance(piece, threading.Event) else self._events([wire.delta(piece)])
        self._events(wire.closing(answer.finish, calls))
        return self.wfile.write(b"0\r\n\r\n")

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"retry-after-ms": 1}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send(self, status, body):
        data = json.dumps(body).encode()
        self._head(status, {"Content-Type": "application/json", "Content-Length": len(data)})
        self.wfile.write(data)

    def _events(self, events):
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


@dataclass
class _OpenAI:
    body: dict

    def _with(self, choices, kind="chat.completion.chunk", **more):
        return {"id": "c", "object": kind, "created": 1, "model": self.body["model"], "choices": choices, **more}

    @property
    def _usage(self):
        return {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}

    def _calls(self, calls):
        listed = [
            {"index": index, "id": key, "type": "function", "function": {"name": name, "arguments": _spelt(arguments)}}
            for index, (key, name, arguments) in enumerate(calls)
        ]
        return {"tool_calls": listed} if calls else {}

    def whole(self, text, finish, calls=()):
        said, finish = (
            ({"content": None, "refusal": text}, "stop") if finish == "refusal" else ({"content": text}, finish)
        )
        choice = {"index": 0, "message": {"role": "assistant"} | said | self._calls(calls), "finish_reason": finish}
        return self._with([choice], "chat.completion", usage=self._usage)

    def opening(self):
        return [self._with([{"index": 0, "delta": {"role": "assistant", "content": ""}}])]

    def delta(self, text):
        return self._with([{"index": 0, "delta": {"content": text}}])

    def closing(self, finish, calls):
        return [
            self._with([{"index": 0, "delta": self._calls(calls), "finish_reason": finish}]),
            self._with([], usage=self._usage),
            "[DONE]",
        ]


@dataclass
class _Anthropic:
    body: dict

    def whole(self, text, finish, calls=()):
        about = {"id": "m", "type": "message", "role": "assistant", "model": self.body["model"]}
        content = [] if text is None or (calls and not text) else [{"type": "text", "text": text}]
        content += [{"type": "tool_use", "id": key, "name": name, "input": given} for key, name, given in calls]
        reason = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal", "tool_calls": "tool_use"}.get(
            finish
        )
        return about | {
            "content": content,
            "stop_reason": reason,
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        }

    def opening(self):
        block = {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
        return [{"type": "message_start", "message": self.whole(None, None)}, block]

    def delta(self, text):
        return {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}

    def closing(self, finish, calls):
        events = [{"type": "content_block_stop", "index": 0}]
        for index, (key, name, arguments) in enumerate(calls, start=1):
            block = {"type": "tool_use", "id": key, "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": _spelt(arguments)}
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        reason = {"stop_reason": self.whole("", finish)["stop_reason"]}
        ending = {"type": "message_delta", "delta": reason, "usage": {"output_tokens": 100}}
        return [*events, ending, {"type": "message_stop"}]


class Provider(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def reset(self):
        self.requests, self.keys = [], set()
        self.respond = lambda body: "Hello there."

    @property
    def environment(self):
        urls = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "OLLAMA_BASE_URL": f"{self.url}/v1",
        }
        return urls | {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}


@contextmanager
def serving_provider():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
