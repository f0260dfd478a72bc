"""One model, open for requests. The provider's own client does the retrying."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from typing import Any

from pydantic_ai import ModelResponse, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model

from ..notebook.session.model_choice import ChosenModel
from ..runtime.text import encodable
from .dialogue import Dialogue
from .failures import broke_off, check_read_whole, failure_of, failure_to_start, is_filtered, timed_out
from .masking import Masker
from .messages import model_messages, offered, with_calls
from .reply import ModelError, Reply, Sampling, Usage

RETRIES = 2
_CLIENTS_OWN_SECONDS = 600


def check_name(chosen: ChosenModel) -> None:
    """It needs no key."""

    class Known(Exception):
        pass

    def no_provider(name: str) -> Any:
        from pydantic_ai.providers import infer_provider_class

        infer_provider_class(name)
        raise Known

    try:
        infer_model(chosen.instance or chosen.name, no_provider)
    except Known:
        pass
    except (UserError, ValueError, ImportError) as error:
        raise failure_to_start(chosen.name, error) from None


class OpenModel:
    def __init__(self, chosen: ChosenModel, masker: Masker) -> None:
        """Raises if a key or a package is missing. Nothing is sent."""
        try:
            self._model: Model = infer_model(chosen.instance or chosen.name)
        except Exception as error:  # Each provider's library has errors of its own for a missing key.
            raise failure_to_start(chosen.name, error) from None
        self._chosen, self._masker = chosen, masker
        masker.add_key_of(self._model)

    def connected(self) -> AbstractAsyncContextManager[Any]:
        return nullcontext() if self._model is self._chosen.instance else self._model  # An author closes their own.

    async def ask(self, dialogue: Dialogue, sampling: Sampling, on_text: Callable[[str], None] | None = None) -> Reply:
        """The next turn as it was given, secrets and all. With `on_text`, it is streamed to that, piece by piece."""
        name, turns, started = self._chosen.name, model_messages(dialogue), time.perf_counter()
        settings: Any = sampling.as_dict()
        if self._chosen.provider == "google":  # The one client that makes no retries by itself.
            settings["max_retries"] = self._chosen.settings.get("max_retries", RETRIES)
        if sampling.timeout > _CLIENTS_OWN_SECONDS:
            settings["timeout"] = sampling.timeout
        options: Any = {"model_settings": settings, "model_request_parameters": offered(dialogue)}
        limit = asyncio.timeout(sampling.timeout)

        def on_event(text: str) -> None:
            limit.reschedule(asyncio.get_running_loop().time() + sampling.timeout)
            if on_text and text:
                on_text(text)

        try:
            async with limit:
                if on_text is None:
                    response = await model_request(self._model, turns, **options)
                else:
                    response = await self._stream(turns, options, on_event)
        except ModelError:
            raise
        except Exception as error:  # An author's own Model can raise anything.
            if limit.expired():
                raise timed_out(name, sampling.timeout) from None
            if is_filtered(error):
                return Reply(text="", model=name, usage=Usage(), cost=0, seconds=0, is_refusal=True)
            failure = failure_of(name, self._model.base_url, error)
            raise ModelError(self._masker.masked(encodable(str(failure))), is_lasting=failure.is_lasting) from None
        details = response.provider_details or {}
        endings = (response.finish_reason, details.get("finish_reason"))
        if "error" in endings or response.state != "complete":
            raise broke_off(name)
        if self._chosen.is_on_ollama:
            check_read_whole(name, dialogue, response.usage.input_tokens)
        is_refusal, text = "content_filter" in endings, response.text or ""
        text = text or details.get("refusal", "") if is_refusal else dialogue.with_start(text, self._chosen)
        reply = Reply(
            text=encodable(text),
            model=name,
            usage=Usage(response.usage.input_tokens, response.usage.output_tokens),
            cost=_cost_of(response),
            seconds=round(time.perf_counter() - started, 3),
            is_cut=response.finish_reason == "length",
            is_refusal=is_refusal,
        )
        has_calls = dialogue.tools and response.tool_calls and not (reply.is_cut or is_refusal)
        return with_calls(reply, response, dialogue) if has_calls else reply

    async def _stream(self, turns: Any, options: Any, on_event: Callable[[str], None]) -> ModelResponse:
        async with model_request_stream(self._model, turns, **options) as stream:
            async for event in stream:
                match event:
                    case (
                        PartStartEvent(part=TextPart(content=text))
                        | PartDeltaEvent(delta=TextPartDelta(content_delta=text))
                    ):
                        on_event(text)
                    case _:  # Such as its thinking, which shows that it does not hang.
                        on_event("")
            response = stream.get()
        # A proxy can end a stream early and in good order. Either of these shows that the provider ended it.
        has_ending = "finish_reason" in (response.provider_details or {}) or response.usage.output_tokens
        if self._model.base_url and not has_ending:
            raise broke_off(self._chosen.name)
        return response


def _cost_of(response: ModelResponse) -> float | None:
    if response.usage.cost is not None:
        return float(response.usage.cost)
    with suppress(LookupError, AssertionError, ValueError):
        return float(response.cost().total_price)
    return None
