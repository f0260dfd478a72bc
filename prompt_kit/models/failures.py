"""Puts a provider's failure into words, with the fix."""

import re
from typing import Any

from pydantic_ai import exceptions as kinds

from ..runtime.content.results import text_of
from ..runtime.hints import shorten
from .dialogue import Dialogue
from .reply import ModelError

_CANNOT_TAKE = "cannot take this prompt", "Choose a model that takes such content, or change the prompt.", False
_KNOWN: list[tuple[Any, tuple[str, str, bool]]] = [
    (
        kinds.ModelAuthenticationError,
        ("refused the key", "Check the key in the provider's environment variable.", True),
    ),
    (kinds.ModelNotFoundError, ("is not known to its provider", "Check the name. For Ollama, pull the model.", True)),
    (kinds.ModelQuotaExceededError, ("has used up its quota", "Check the account's credit and limits.", True)),
    (kinds.ModelRateLimitError, ("is over its rate limit (429)", "Wait, or give eval a lower --concurrency.", False)),
    (
        kinds.ModelContextWindowExceededError,
        ("finds the prompt too long", "Shorten it or a tool's result, or choose another model.", False),
    ),
    ((kinds.ModelFeatureUnsupportedError, NotImplementedError, kinds.UserError), _CANNOT_TAKE),
    (kinds.ModelRequestRejectedError, ("refused the request", "Change what it names, or choose another model.", False)),
    (kinds.ModelTimeoutError, ("gave no answer in time", "Try again, or set a lower --max-tokens.", False)),
]
_NO_TOOLS = (
    "takes no tools",
    "Choose another model, or offer it none with --max-turns 0, or max_turns=0 in Python.",
    True,
)
_LACKS_TOOLS = re.compile(
    r"support (tool|function)|unsupported \w+: .tools|tools? (param|choice) requires"
    r"|(tools|tool use|tool calling|function calling)\W* (is|are) not (supported|enabled)",
    re.IGNORECASE,
)
"""Providers have no status or code for it."""
_BROKE_OFF = "broke off its reply", "Try again.", False
_UNREACHABLE = "cannot be reached", "Check that the server is running, and the provider's BASE_URL variable.", True
_WINDOWS = {2**power for power in range(11, 21)}
_FEWEST_WORDS_CUT = 1000


def failure_to_start(name: str, error: Exception) -> ModelError:
    """pydantic-ai's own words name the variable or the package. The rest of them is about its own classes."""
    words = str(error)
    if isinstance(error, ImportError):
        return ModelError(f"{name} needs another package. {words}", is_lasting=True)
    if variable := re.search(r"\b[A-Z][A-Z_]+_(KEY|URL|TOKEN)\b", words):
        fix = f"Set {variable[0]} in the environment that Jupyter or the command starts in."
        return ModelError(f"{name} needs {'an address' if variable[1] == 'URL' else 'a key'}. {fix}", is_lasting=True)
    fix = "A model's name is PROVIDER:MODEL, with a provider such as anthropic, openai, openai-chat or ollama."
    return ModelError(f"{words.rstrip('.?')}{'?' if words.endswith('?') else '.'} {fix}", is_lasting=True)


def failure_of(name: str, address: str | None, error: Exception) -> ModelError:
    what, fix, is_lasting = next(
        (words for kind, words in _KNOWN if isinstance(error, kind)), ("failed", "Try again.", False)
    )
    if isinstance(error, kinds.ModelConnectionError) and not isinstance(error, kinds.ModelTimeoutError):
        what, fix, is_lasting = _UNREACHABLE if error.phase in ("connect", "pool") else _BROKE_OFF
        what += f" at {address}" if is_lasting and address else ""
    elif _LACKS_TOOLS.search(_said(error)):
        what, fix, is_lasting = _NO_TOOLS
    return ModelError(f"{name} {what}: {shorten(_said(error), 300).rstrip('.')}. {fix}", is_lasting=is_lasting)


def is_filtered(error: Exception) -> bool:
    """Some providers and gateways answer with an error where their filter refuses a prompt."""
    match getattr(error, "body", None):
        case {"error": {"code": code}} | {"code": code}:
            return code in ("content_filter", "content_policy_violation")
    return False


def broke_off(name: str) -> ModelError:
    return ModelError(f"{name} {_BROKE_OFF[0]}: the provider never said that it was complete. {_BROKE_OFF[1]}")


def timed_out(name: str, seconds: float) -> ModelError:
    fix = "Check the server. If the model is only slow, give a higher --timeout."
    return ModelError(f"{name} gave no answer for {seconds:g} s. {fix}", is_lasting=True)


def check_read_whole(name: str, dialogue: Dialogue, tokens_read: int) -> None:
    """Ollama cuts a prompt to its window, and only its count shows that: a full window, or less than a token a word."""
    texts = [text_of(each["content"]) or "" for each in dialogue.messages] + [each.text for each in dialogue.calls]
    words = sum(len(re.findall(r"\w+", each)) for each in texts)
    if {tokens_read, tokens_read + 1} & _WINDOWS or (words > _FEWEST_WORDS_CUT and 0 < tokens_read < words):
        fix = "Shorten the prompt or a tool's result, or start Ollama with a higher OLLAMA_CONTEXT_LENGTH."
        raise ModelError(
            f"{name} cut the prompt to fit its context window, and read only {tokens_read:,} tokens. {fix}"
        )


def _said(error: Exception) -> str:
    match body := getattr(error, "body", None):
        case {"error": {"message": str(words)}} | {"message": str(words)} | {"error": str(words)} | str(words):
            status = getattr(error, "status_code", None)
            return f"{words} ({status})" if status and status != 429 else words
    return str(getattr(error, "message", None) or body or error) or type(error).__name__
