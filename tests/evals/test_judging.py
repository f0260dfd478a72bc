import pytest

from prompt_kit.evals.cases import Case
from prompt_kit.evals.judging import judge, verdict_in
from prompt_kit.models.reply import Reply, Usage
from prompt_kit.runtime.kit_error import KitError


def said(text, **more):
    return Reply(text=text, model="m", usage=Usage(), cost=None, seconds=0, **more)


@pytest.mark.parametrize(
    ("answer", "value", "reason"),
    [
        ("PASS\nIt is brief.", 1, "It is brief."),
        ("FAIL\nI misread it, so my final verdict is **PASS**.", 1, "FAIL\nI misread it"),
        ("PASS: brief. Then again it rambles. FAIL", 0, "PASS: brief."),
    ],
)
def test_the_judges_last_word_counts(answer, value, reason):
    mark = verdict_in(said(answer))
    assert (mark.value, mark.reason[: len(reason)]) == (value, reason)


@pytest.mark.parametrize(
    "answer",
    [
        *map(said, ["Is it brief. PASS?", "FAIL\nNo, it is fine.\nPASS"]),
        said("PASS\nIt names two teams, so it fails."),
        said("PASS\nIt doesn't meet the criterion."),
        said("FAIL - wait, that is one label after all."),
        said("PASS\nIt is short. It names a team. It names another. That is one too many."),
        said("PASS: no. The reply violates the criterion."),
        said("It is wrong.\nFAIL\n\nNote: had it been short: PASS"),
        said("PASS", is_cut=True),
        said("PASS", is_refusal=True),
    ],
    ids=str,
)
def test_a_verdict_in_doubt_is_unscored(answer):
    mark = verdict_in(answer)
    assert (mark.value, "The judge did not end" in mark.reason) == (None, True)


def test_a_criterion_gets_the_cases_columns_as_text():
    case = Case("case 1", {"gold label": r"\1 {{ n }}", "n": 0})
    assert judge("It is {{gold label}}, {{ n }} times {once}.").given(case) == r"It is \1 {{ n }}, 0 times {once}."
    with pytest.raises(KitError, match=r"holds \{\{ gold_label \}\}, and case 1 has no such column. Did you mean"):
        judge("It is {{ gold_label }}.").given(case)
