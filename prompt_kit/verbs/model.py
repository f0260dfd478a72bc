"""`model`: chooses the models that Run, `run` and `eval` use."""

from typing import TYPE_CHECKING

from ..syntax.magic_line import Parser
from .model_options import models_named
from .verb import Options, Output, SessionVerb

if TYPE_CHECKING:
    from ..session.session import Session


def _declare(parser: Parser, command: bool) -> None:
    about = "a name such as anthropic:claude-haiku-4-5, or a variable that holds a Model; the first is the base"
    parser.add_argument("models", metavar="M", nargs="*", default=[], help=about)


def _model(session: "Session", options: Options) -> Output:
    from ..models.extra import require_extra
    from ..session.model_choice import EXAMPLE

    models = models_named(session, options.models)
    if not session.skips_model_calls:  # An export must work where the extra is missing.
        require_extra()
        from ..models.provider import check_name

        for each in models:
            check_name(each)
    if models:
        session.model_choice.choose(models)
    names = [each.name for each in session.model_choice.models]
    if not names:
        return Output(f"No model is chosen. Choose one, as in `%prompt model {EXAMPLE}`.")
    return Output(f"Model{'s' if len(names) > 1 else ''}: {', '.join(names)}")


MODEL = SessionVerb(
    name="model",
    summary="Choose the models to run prompts on, or show them.",
    declare=_declare,
    run=_model,
    is_command=False,
)
