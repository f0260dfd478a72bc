"""The `prompt-kit` command."""

import gc
import io
import os
import sys
from typing import Any

from .interface.verbs.dispatch import read_verb
from .interface.verbs.verb import CollectionVerb, FileVerb, Options, Output, error_json
from .notebook.syntax.magic_line import HelpAsked, UsageError
from .runtime.kit_error import KitError
from .runtime.package import restart_in_utf8


def main(words: list[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        return _run(words)
    except HelpAsked as asked:
        print(asked)
        return 0
    except KitError as error:
        print(error.explain(), file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has had enough. Python's last flush would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def run_program() -> int:
    restart_in_utf8()  # As a server does, so that the kernel reads text as its export will.
    # nbformat's jsonschema would spend two seconds loading this, for a check that notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        return main()
    finally:
        gc.freeze()  # Spares the exit half a second of searching the libraries for garbage.


def _run(words: list[str]) -> int:
    if words == ["--version"]:
        from importlib.metadata import version

        print(f"prompt-kit {version('prompt-kit')}")
        return 0
    verb, options = read_verb(words, command=True)
    if isinstance(verb, FileVerb):
        return _print(verb.run(options), options)
    from .interface.headless.runner import run_verb

    for notebook in options.notebooks:
        if not notebook.is_file():
            raise UsageError(f"There is no notebook {str(notebook)!r}.")
    try:
        if isinstance(verb, CollectionVerb) and len(options.notebooks) > 1:
            return _print(verb.join(_shares(verb, options), options), options)
        reply = run_verb(options.notebooks[0], verb, options)
    except KitError as error:
        if options.json:
            print(error_json(error))
        raise
    for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
        if name in reply:
            print(reply[name], file=stream)
    return int(reply["status"])


def _print(answer: Output, options: Options) -> int:
    print(answer.printed(options), flush=True)
    if answer.note:
        print(answer.note, file=sys.stderr)
    return int(answer.failed)


def _shares(verb: CollectionVerb, options: Options) -> dict[str, Any]:
    """A pattern of the shell may name the first notebook a second time."""
    from .interface.headless.runner import run_verb

    shares = {}
    for notebook in {each.resolve(): each for each in options.notebooks}.values():
        reply = run_verb(notebook, verb, options)
        if reply["status"]:
            raise KitError(f"In {notebook}: {reply['stderr']}")
        shares[str(notebook)] = reply["share"]
    return shares
