"""The intervals against SciPy's, and the verdicts against chance."""

import numpy
import pytest
from scipy import stats

from prompt_kit.evals.statistics import mean_of, paired_difference

TRIALS = 4000


@pytest.mark.parametrize(("passed", "count"), [(0, 1), (0, 10), (3, 10), (10, 10), (117, 200)])
def test_passes_get_wilsons_interval(passed, count):
    found = mean_of([1.0] * passed + [0.0] * (count - passed))
    assert (found.low, found.high) == pytest.approx(
        tuple(stats.binomtest(passed, count).proportion_ci(method="wilson"))
    )


@pytest.mark.parametrize("count", [10, 40, 200])
def test_fractions_and_differences_get_students_interval(count):
    base, other = numpy.random.default_rng(count).uniform(0.2, 0.8, (2, count))
    found = mean_of(base.tolist())
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(base, 0).confidence_interval()))
    found, correction = paired_difference((other - base).tolist()), abs(other - base).max() / count
    assert (found.low + correction, found.high - correction) == pytest.approx(
        tuple(stats.ttest_rel(other, base).confidence_interval())
    )


def verdicts(base, other, repeats):
    """Takes each case's chance of a pass, for each trial."""
    random = numpy.random.default_rng(1)
    differences = (random.binomial(repeats, other) - random.binomial(repeats, base)) / repeats
    return [paired_difference(each).verdict for each in differences.tolist()]


@pytest.mark.parametrize("count", [10, 40, 200])
@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("kind", ["even", "mostly right", "mixed"])
def test_equal_prompts_are_rarely_told_apart(count, repeats, kind):
    mixed = numpy.random.default_rng(2).beta(0.7, 0.5, (TRIALS, count))
    chances = mixed if kind == "mixed" else numpy.full_like(mixed, 0.5 if kind == "even" else 0.9)
    assert verdicts(chances, chances, repeats).count("unclear") >= 0.95 * TRIALS


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_real_rise_is_found(repeats):
    before, after = (numpy.full((TRIALS, 100), each) for each in (0.6, 0.9))
    assert verdicts(before, after, repeats).count("better") >= 0.9 * TRIALS


def test_a_few_cases_prove_nothing():
    assert [paired_difference([1.0] * count).verdict for count in (1, 2, 5, 6)] == ["unclear"] * 3 + ["better"]
    assert paired_difference([0.0] * 10).high == pytest.approx(0.2775, abs=1e-4)
