"""Run a prompt on a model, and score it over many cases."""

from .authoring import evaluation, run
from .judging import judge

__all__ = ["evaluation", "judge", "run"]
