"""Which cases are for the search and which for the test, and how many calls each may take."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from ...runtime.kit_error import KitError
from ..judging import Judge
from ..pasted import plain
from ..plan import EvalOptions, Plan
from ..statistics import FEWEST_DIFFERING
from ..stored_runs import digest

MAX_CALLS = 600
TEST_SHARE = 0.4
FEWEST_SEARCH_CASES = 4
_TEMPLATES = 8
"""Cases are left out of the search where it could otherwise not afford to try this many."""
_USUAL_TURNS = 3


def split(plan: Plan, pasted: Collection[str]) -> tuple[list[str], list[str]]:
    """The search cases and the test cases, each in an order that the order of the rows has no part in.

    A case's copies are left out, or one lucky case would count as many.
    """
    by_hash: dict[str, str] = {}
    for case, trial in sorted(next(iter(plan.trials.values())).items()):
        by_hash.setdefault(digest({name: plain(text) for name, text in trial.values.items() if text}), case)
    search, test = list[str](), list[str]()
    for hashed, case in by_hash.items():
        is_test = int(hashed[:8], 16) < TEST_SHARE * 16**8 and case not in pasted
        (test if is_test else search).append(case)
    lacking = max((FEWEST_DIFFERING - len(test)) / TEST_SHARE, (FEWEST_SEARCH_CASES - len(search)) / (1 - TEST_SHARE))
    if lacking > 0:
        why = f" The text of {len(pasted):,} stands in the prompt, so they cannot be test cases." if pasted else ""
        raise KitError(
            f"There are too few cases to prove a gain, so no call was made. That needs at least {FEWEST_DIFFERING} "
            f"test cases and {FEWEST_SEARCH_CASES} search cases, and there are {len(test)} and {len(search)}.{why} "
            f"Give evaluation() at least {len(by_hash) + math.ceil(lacking)} different cases. With 100, a smaller "
            "gain shows."
        )
    return search, test


@dataclass(frozen=True)
class Budget:
    per_case: int
    """The most calls that one case can take on one template."""
    for_search: int
    search_cases: int

    @classmethod
    def of(cls, plan: Plan, options: EvalOptions, test_cases: int) -> Self:
        judges = sum(isinstance(each, Judge) for each in plan.scores.values())
        has_tools = any(request.dialogue.tools for _, trial in plan.each_trial() for request in trial.requests)
        turns = options.max_turns if has_tools else 1
        per_case, usual = (options.repeat * (each + judges) for each in (turns, min(turns, _USUAL_TURNS)))
        if options.max_calls < (least := 2 * per_case * (FEWEST_DIFFERING + FEWEST_SEARCH_CASES) + 1):
            fix = f"Give --max-calls {least} or more" + (", or a lower --max-turns." if turns > 1 else ".")
            raise KitError(
                f"{options.max_calls:,} calls are too few for a search and its test, so none was made. {fix}"
            )
        kept = 2 * per_case * min(test_cases, max(options.max_calls // (4 * per_case), FEWEST_DIFFERING))
        for_search = options.max_calls - kept
        return cls(per_case, for_search, max(for_search // (usual * _TEMPLATES), FEWEST_SEARCH_CASES))
