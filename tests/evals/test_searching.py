"""The search and its guards, on models that are Python functions. Run this file for the full trials."""

import random
import re
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models.function import FunctionModel

from prompt_kit import Collection
from prompt_kit.clients.profiles import LENSES
from prompt_kit.evals import judge
from prompt_kit.evals.evaluating import evaluate
from prompt_kit.evals.improving.searching import SearchOptions, improve
from prompt_kit.evals.plan import EvalOptions, EvalSource
from prompt_kit.evals.scores import ScoreFunction
from prompt_kit.interface.views.improvement_report import improvement_html, improvement_text
from prompt_kit.notebook.session.model_choice import ChosenModel
from prompt_kit.notebook.session.session import Session
from prompt_kit.runtime.kit_error import KitError

TEMPLATE = "Label this ticket.\n\nTicket: {{ text }}"
RULE = "A parcel is a delivery."


def fenced(template):
    return f"Here is an older one:\n```\nNo.\n```\nAnd mine:\n````jinja\n{template}\n````\nGood luck."


def template_sent(asked):
    return re.search(r"The template:\n(`+)\n(.*?)\n\1", asked, re.DOTALL)[2]


def ticket_in(asked):
    return re.findall(r"Ticket: (.*)", asked)[-1]


def knowing_the_rule(asked):
    return "delivery" if "parcel" in ticket_in(asked) and RULE in asked else "bug"


class Bench:
    """`model` and `writer` are functions of all the text that they are sent."""

    def __init__(self, folder, count=60, seed=0):
        self.kit, self.record = Collection("test"), Path(folder) / f"{seed}.replies.jsonl"
        self.session = Session(self.kit, {})
        self.kit.add_template("triage", TEMPLATE)
        kinds = [("parcel", "delivery"), ("crash", "bug")]
        self.cases = [{"text": f"My {kinds[n % 2][0]} no. {seed}-{n}", "label": kinds[n % 2][1]} for n in range(count)]
        self.scores = {"right": lambda reply, label: reply.text == label}
        self.model, self.writer = knowing_the_rule, lambda asked: fenced(f"{RULE}\n{template_sent(asked)}")
        self.sent, self.said = [], []

    def _chosen(self, name):
        async def respond(messages, _):
            asked = "\n".join(str(getattr(part, "content", "")) for each in messages for part in each.parts)
            self.sent.append((name, asked))
            answer = getattr(self, name)(asked)
            return ModelResponse([TextPart(answer) if isinstance(answer, str) else answer])

        return ChosenModel.of(FunctionModel(respond, model_name=name))

    def _inputs(self, options):
        scores = {name: ScoreFunction(name, each) if callable(each) else each for name, each in self.scores.items()}
        options = EvalOptions(**{"models": [self._chosen("model")], "record": self.record, "max_calls": 600} | options)
        return EvalSource("triage", self.cases, scores), options

    def improve(self, score=None, answer=None, **options):
        self.sent.clear()
        asked = SearchOptions(self._chosen("writer"), score, answer)
        return improve(self.session, *self._inputs(options), asked, lambda calls: self.said.append(calls.words))

    def evaluate(self):
        source, options = self._inputs({})
        return evaluate(self.session, [source], options, lambda calls: None)


@pytest.fixture
def bench(folder):
    return Bench(folder)


def on_noise(folder, seed):
    """Each reply is right three times in five, whatever the prompt says."""
    bench = Bench(folder, seed=seed)
    bench.model = lambda asked: "right" if random.Random(asked).random() < 0.6 else "wrong"
    bench.writer = lambda asked: fenced(f"Hint {random.Random(asked).random():.6f}.\n{template_sent(asked)}")
    bench.scores = {"right": lambda reply: reply == "right"}
    return bench


def with_a_planted_rule(folder, seed):
    """One reply in ten is wrong by chance. The writer sees the rule in half its tries, and else adds a hint."""
    bench = on_noise(folder, seed)
    hinting = bench.writer

    def write(asked):
        sees_it = "parcel" in asked.partition("failed on")[2] and random.Random(asked + "?").random() < 0.5
        return fenced(f"{RULE}\n{template_sent(asked)}") if sees_it else hinting(asked)

    bench.model = lambda asked: knowing_the_rule(asked) if random.Random(asked).random() < 0.9 else "unsure"
    bench.writer, bench.scores = write, Bench(folder).scores
    return bench


def test_noise_is_no_gain(folder):
    found = [on_noise(folder, seed).improve() for seed in range(6)]
    assert [each.verdict for each in found].count("better") == 0
    flattered = [each for each in found if max(step.score or 0 for step in each.course) > each.course[0].score]
    assert len(flattered) >= 4
    assert improvement_text(flattered[0]).startswith("No proven gain. On the test cases")
    assert ">No proven gain</b>" in improvement_html(flattered[0]).partition("</div>")[0]


def test_a_planted_rule_is_found(folder):
    found = [with_a_planted_rule(folder, seed).improve() for seed in range(6)]
    assert sum(RULE in each.template and each.verdict == "better" for each in found) >= 5


def test_the_test_cases_are_asked_last_and_once_and_never_reach_the_writer(bench):
    found = bench.improve()
    assert (found.verdict, found.template, found.search_cases + found.test_cases) == (
        "better",
        f"{RULE}\n{TEMPLATE}",
        60,
    )
    assert 0 < found.low < found.difference < found.high
    tests = [each.columns["text"] for each in found.test.prompts[0].cases.values()]
    searching, testing = bench.sent[: -2 * len(tests)], bench.sent[-2 * len(tests) :]
    assert Counter(ticket_in(asked) for _, asked in testing) == Counter(tests * 2)
    assert not any(re.search(rf"{each}\b", asked) for each in tests for _, asked in searching)
    assert found.calls == len(bench.sent)
    assert bench.said[0].startswith("This makes up to 600 calls") and "Best so far on the search cases: 100%" in str(
        bench.said
    )
    assert bench.kit.get("triage", text="x").text == TEMPLATE.replace("{{ text }}", "x")


def held_out(found):
    return {each.columns["text"] for each in found.test.prompts[0].cases.values()}


def test_a_case_keeps_its_side_and_one_in_the_template_is_never_a_test_case(bench):
    first = held_out(bench.improve())
    bench.cases = [{"text": "A new parcel", "label": "delivery"}, *reversed(bench.cases)]
    assert held_out(bench.improve()) - {"A new parcel"} == first
    bench.kit.add_partial("known", f"Such as: {min(first).upper()}!")
    bench.kit.add_template("triage", '{% include "known" %}\n' + TEMPLATE)
    assert held_out(bench.improve()) - {"A new parcel"} == first - {min(first)}


@pytest.mark.parametrize("budget", [21, 22, 50, 97, 200])
def test_the_budget_holds_and_a_second_run_is_free_and_the_same(folder, budget):
    bench = on_noise(folder, budget)
    first = bench.improve(max_calls=budget)
    assert first.calls == len(bench.sent) <= budget
    assert not first.overall or first.overall.cases >= min(max(budget // 4, 6), first.test_cases)
    for options in ({}, {"offline": True}):
        assert (bench.improve(max_calls=budget, **options).as_json(), bench.sent) == (
            first.as_json() | {"calls": 0},
            [],
        )


def test_judges_repeats_and_every_turn_of_a_tool_loop_fit_in_the_budget(bench):
    @bench.kit.tool(read_only=True)
    def look_up() -> str:
        """Look it up."""
        return "Found."

    def model(asked):
        if "You are judging" in asked:
            return "PASS" if "[tool result] Found." in asked else "FAIL"
        return ToolCallPart("look_up", {}) if RULE in asked and asked.count("Found.") < 2 else "Done."

    bench.model, bench.scores = model, {"looked": judge("It looks it up.")}
    found = bench.improve(max_calls=250, repeat=2, max_turns=3)
    assert (found.verdict, found.difference, found.test.unscored) == ("better", 1, {})
    assert found.calls == len(bench.sent) <= 250
    assert f"Only {found.overall.cases} test cases fitted" in improvement_text(found)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda bench: bench.cases.__delitem__(slice(8, None)), {}, r"too few cases.*at least \d\d different cases"),
        (lambda bench: setattr(bench, "cases", bench.cases[:8] * 10), {}, "too few cases"),
        (lambda bench: bench.kit.add_template("triage", f"{bench.cases} {TEMPLATE}"), {}, "text of 60 stands in"),
        (lambda bench: None, {"clients": [LENSES["codex-skill"]]}, "no case could be scored. Nothing reaches"),
        (lambda bench: None, {"max_calls": 20}, "Give --max-calls 21 or more"),
        (lambda bench: None, {"score": "rigt"}, "Did you mean 'right'"),
        (lambda bench: None, {"answer": "lable"}, "Did you mean 'label'"),
        (lambda bench: None, {"offline": True}, "No reply is recorded"),
        (lambda bench: bench.kit.prompt(name="triage")(lambda text: text), {}, "is a Python function.*%%prompt cell"),
    ],
)
def test_what_cannot_be_searched_is_refused_before_any_call(bench, change, options, words):
    change(bench)
    with pytest.raises(KitError, match=words):
        bench.improve(**options)
    assert bench.sent == []


def failing(status):
    def respond(asked):
        raise ModelHTTPError(status, "stand-in", {"message": "Out of order"})

    return respond


def test_a_failing_writer_stops_the_search_at_once_and_the_next_goes_on(bench):
    writer, bench.writer = bench.writer, failing(500)
    with pytest.raises(KitError, match=r"the writer failed.*Out of order"):
        bench.improve()
    paid = list(bench.sent)
    assert [name for name, _ in paid].index("writer") == len(paid) - 1
    bench.writer = writer
    assert bench.improve().verdict == "better"
    assert not set(paid[:-1]) & set(bench.sent)


def test_a_model_that_always_fails_stops_the_search(bench):
    bench.model = failing(400)
    with pytest.raises(KitError, match=r"no case could be scored.*Out of order"):
        bench.improve()


def test_calls_that_failed_in_the_search_are_told_and_asked_again(bench):
    bench.model = lambda asked: failing(429)(asked) if RULE in asked else "bug"
    assert re.search("Warning: 8 of the search's calls failed.*Out of order", improvement_text(bench.improve()))
    bench.model = knowing_the_rule
    assert (found := bench.improve()).verdict == "better" and not found.test.warnings


def test_the_writer_is_not_asked_about_calls_that_failed(bench):
    bench.model = lambda asked: failing(429)(asked) if "parcel" in asked else "bug"
    bench.improve()
    assert {name for name, _ in bench.sent} == {"model"}


def test_copies_of_a_case_count_once(bench):
    first = bench.improve().as_json()
    bench.cases *= 3
    assert bench.improve().as_json() == first | {"calls": 0}


def test_the_report_says_when_the_budget_left_search_cases_out(folder):
    bench = Bench(folder, count=1000)
    bench.scores = {"any": lambda reply: True}
    assert "Only 37 search cases fitted under --max-calls." in improvement_text(bench.improve())


def test_a_rewrite_keeps_the_order_of_arguments_that_the_template_declares(bench):
    bench.kit.add_template("triage", "Not {{ label }}. Ticket: {{ text }}")
    bench.writer = lambda asked: fenced(RULE + "\nTicket: {{ text }}\nNot {{ label }}.")
    assert "which must stay label, text." in bench.improve().course[1].outcome


def test_an_answer_that_is_data_is_shown_as_json(bench):
    bench.cases = [each | {"wanted": {"late": True}} for each in bench.cases]
    bench.scores = {"right": lambda reply: reply == "Yes"}
    bench.model = lambda asked: "Yes" if 'reply: {"late": true}' in asked else "No"
    assert bench.improve(answer="wanted").verdict == "better"


def test_what_a_function_gave_for_a_case_is_marked_in_an_example(bench):
    looked_up = {"owner": lambda text: "The owner lives at 4 Elm Road."}
    bench.kit.add_template("triage", "Label it.\n{{ owner(text) }}\nTicket: {{ text }}", globals=looked_up)
    bench.model = lambda asked: knowing_the_rule(RULE * (asked.count("Elm") > 1) + asked)
    bench.writer = lambda asked: "I cannot."
    assert "<mark>The owner lives at 4 Elm Road.</mark>" in improvement_html(bench.improve(answer="label"))


def test_a_template_gains_nothing_by_breaking_cases(bench):
    bench.model = lambda asked: failing(400)(asked) if RULE in asked and "crash" in asked else knowing_the_rule(asked)
    assert bench.improve().verdict != "better"


def test_with_no_valid_candidate_the_original_stays_and_no_call_is_spent_on_one(bench):
    bench.model, bench.writer = lambda asked: "No.", lambda asked: fenced(f"{RULE} {{{{ text }}}} {{{{ 7 * 7 }}}}")
    found = bench.improve()
    assert (found.verdict, found.template, found.difference) == ("unclear", TEMPLATE, 0)
    assert Counter(name for name, _ in bench.sent) == {"model": found.search_cases, "writer": 6}
    assert "Your last template was not kept. It adds a tag or an expression" in bench.sent[-1][1]
    assert improvement_text(found).startswith("No proven gain.") and "data-change" not in improvement_html(found)


def test_a_gain_that_costs_another_score_is_not_better(bench):
    bench.model = lambda asked: knowing_the_rule(asked) + "!" * (RULE in asked)
    bench.scores = {"right": lambda reply, label: label in reply.text, "calm": lambda reply: "!" not in reply.text}
    found = bench.improve(score="right")
    assert (found.verdict, found.low > 0, found.worse_scores) == ("unclear", True, ["calm"])
    assert "It is worse on calm." in improvement_text(found).partition("\n")[0]


def test_a_writer_that_pastes_the_failures_gains_nothing(bench):
    bench.model = lambda asked: "delivery" if f"{ticket_in(asked)} is one" in asked else "bug"
    bench.writer = lambda asked: fenced(
        "".join(f"{each} is one\n" for each in re.findall("text: (.*)", asked)) + TEMPLATE
    )
    assert bench.improve().template == TEMPLATE


@pytest.mark.parametrize("answer", ["label", None])
def test_worked_examples_come_from_a_column_or_from_replies_that_passed(bench, answer):
    def model(asked):
        is_known = ticket_in(asked).endswith(("0", "2")) or "reply: delivery" in asked
        return "delivery" if "parcel" in ticket_in(asked) and is_known else "bug"

    bench.model, bench.writer = model, lambda asked: "I cannot."
    bench.cases = [*bench.cases, *Bench(bench.record.parent, seed=1).cases]
    found = bench.improve(answer=answer)
    assert (found.verdict, found.template.count("<example>"), found.template.count("reply: bug")) == ("better", 4, 2)
    assert "<mark>My parcel no." in improvement_html(found) and "← from a case" in improvement_text(found)
    assert not any(f"{each}\n" in found.template for each in held_out(found))


def test_eval_says_when_a_cases_text_stands_in_the_prompt(bench):
    assert bench.evaluate().warnings == []
    bench.kit.add_template("triage", "For {{ shown }}, say bug.\n" + TEMPLATE, globals={"shown": "my crash\nno. 0-11"})
    (warning,) = bench.evaluate().warnings
    assert warning.startswith("The text of these cases stands in triage, which flatters its scores: case 12. ")


def test_pasting_cases_earns_no_better_in_eval_and_hides_no_loss(bench):
    def compared(words):
        bench.kit.add_template("triage", f"{words}\n{TEMPLATE}")
        (difference,) = bench.evaluate().differences
        return difference.verdict, difference.cases, difference.gained

    bench.model = lambda asked: "delivery" if f"{ticket_in(asked)} is one" in asked else "bug"
    bench.evaluate()
    assert compared(" ".join(f"{each['text']} is one." for each in bench.cases[20:40:2])) == ("unclear", 50, 0)
    assert compared(" ".join(f"{each['text']} is not." for each in bench.cases[20:40:2])) == ("worse", 60, 0)


if __name__ == "__main__":
    for trial in (on_noise, with_a_planted_rule):
        with tempfile.TemporaryDirectory() as scratch:
            searches = [trial(scratch, seed).improve() for seed in range(100)]
        gains = [max(step.score or 0 for step in each.course) - each.course[0].score for each in searches]
        print(trial.__name__, dict(Counter(each.verdict for each in searches)))
        print(f"  {sum(RULE in each.template for each in searches)} hold the rule.")
        print(f"  {sum(each > 0 for each in gains)} gained on the search cases. The mean is {sum(gains):.0f} points.")
        print(f"  {sum(each.calls for each in searches) / 100:.0f} calls on average.")
