"""A cases file as people save it, and a judge's answer as models write it."""

import pandas
import pytest

from prompt_kit.evals.cases import read_cases
from prompt_kit.evals.judging import verdict_in
from prompt_kit.models.reply import Reply, Usage
from prompt_kit.runtime.kit_error import KitError

ROWS = [{"text": 'Café, "two"\nlines', "label": "bug"}, {"text": "007", "label": ""}]
CLEAN = 'text,label\n"Café, ""two""\nlines",bug\n007,\n'
JSONL = '{"text": "Café, \\"two\\"\\nlines", "label": "bug"}\n\n{"text": "007", "label": ""}'


def read(folder, name, data):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return [each.columns for each in read_cases(name, folder)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CLEAN),
        ("a.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r").rstrip()),
        ("a.csv", 'sep=;\ntext;label\n"Café, ""two""\nlines";bug\n007;\n;\n'),
        ("a.tsv", 'text\tlabel\n"Café, ""two""\nlines"\tbug\n007\t\n'),
        ("a.csv", '\n text , label,,\n"Café, ""two""\nlines", bug ,,\n\n007,,,\n,,,\n'),
        ("a.csv", ',text,label\n0,"Café, ""two""\nlines",bug\n1,007,\n'),
        ("a.jsonl", "\ufeff" + JSONL.replace("}\n", "}\r\n")),
    ],
)
def test_a_file_as_it_is_saved_reads_like_a_clean_one(folder, name, text):
    assert read(folder, name, text) == ROWS


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.csv", CLEAN.encode("cp1252"), "CSV UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("a.csv", "text,label\na,b\nc,d,e\n", "line 3, has more values"),
        ("a.csv", 'text,label\na,b\n"c,d\ne,f\n', "line 3, is not CSV"),
        ("a.csv", "text,text\na,b\n", "two columns named 'text'"),
        ("a.csv", "text,label\n", "holds no cases"),
        ("a.xlsx", b"PK", "Save it as one"),
        ("a.jsonl", '{"a": 1}\n{"a":\n', "line 2, is not JSON"),
        ("a.jsonl", '[{"a": 1}]', "Give each case its names"),
    ],
)
def test_a_bad_file_names_its_cause(folder, name, data, words):
    with pytest.raises(KitError, match=words):
        read(folder, name, data)


def test_a_table_gives_plain_values_and_none_for_a_gap(folder):
    cases = read_cases(pandas.DataFrame({"text": ["a", None], "n": [1, 2], "x": [0.5, float("nan")]}), folder)
    assert [each.columns for each in cases] == [{"text": "a", "n": 1, "x": 0.5}, {"text": None, "n": 2, "x": None}]


@pytest.mark.parametrize(
    ("answer", "value", "reason"),
    [
        ("It does not fail.\n\nPASS", 1, "It does not fail."),
        ("**Verdict: FAIL**\nIt would pass if shorter.", 0, "It would pass if shorter."),
        ("Too long. FAIL.", 0, "Too long. FAIL."),
        ("PASS - one label.", 1, "PASS - one label."),
        ('```json\n{"pass": false, "reason": "No."}\n```', 0, "No."),
        ("PASS\nOn second thought:\nFAIL", None, "The judge did not end"),
        ("Write PASS or FAIL", None, "The judge did not end"),
        ("It does not PASS", None, "The judge did not end"),
        ("", None, "The judge did not end"),
    ],
)
def test_a_verdict_is_read_only_where_it_is_plain(answer, value, reason):
    mark = verdict_in(Reply(text=answer, model="m", usage=Usage(), cost=None, seconds=0))
    assert (mark.value, mark.reason[: len(reason)]) == (value, reason)
