"""The `prompt-kit` command."""

import gc
import io
import os
import sys

from .interface.verbs.dispatch import read_verb
from .interface.verbs.verb import FileVerb, failure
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
        answer = verb.run(options)
    else:
        from .interface.headless.runner import run_verb

        if missing := [str(each) for each in options.notebooks if not each.is_file()]:
            raise UsageError(f"There is no notebook {missing[0]!r}.")
        try:
            answer = run_verb(verb, options)
        except KitError as error:
            answer = failure(error)
    for text, stream in ((answer.printed(options), sys.stdout), (answer.note, sys.stderr)):
        if text:
            print(text, file=stream, flush=True)
    return int(answer.failed) or answer.status
