import pytest

from prompt_kit import InvalidArgument


def test_the_other_arguments_of_a_completion_count_toward_the_limit(kit):
    kit.add_template("p", "{{ a }} {{ b }}")
    kit.limits.argument_bytes = 1024
    assert kit.complete("p", "a", b="x" * 500).values == []
    with pytest.raises(InvalidArgument, match="over the limit of 1 K"):
        kit.complete("p", "a", b="x" * 1025)
