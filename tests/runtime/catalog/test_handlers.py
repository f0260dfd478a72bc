import pytest

from prompt_kit import InvalidArgument
from prompt_kit.runtime.collection import handlers_of


def test_the_other_arguments_of_a_completion_count_toward_the_limit(kit):
    kit.add_template("p", "{{ a }} {{ b }}")
    kit.limits.argument_bytes = 1024
    assert kit.complete("p", "a", b="x" * 500).values == []
    with pytest.raises(InvalidArgument, match="over the limit of 1 K"):
        kit.complete("p", "a", b="x" * 1025)


def test_an_icon_at_a_url_is_listed_as_it_was_written(kit):
    kit.add_template("p", "x", icon="https://example.com/i.svg")
    assert handlers_of(kit).request("prompts/list")["prompts"][0]["icons"] == [{"src": "https://example.com/i.svg"}]
