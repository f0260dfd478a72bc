import pytest

from prompt_kit import InvalidArgument


@pytest.fixture
def read(kit):
    @kit.resource("seeds://{bed}{?colour,depth}{&rows}")
    def seeds(bed: str, colour: list[str] = (), depth: int = 0, rows: set[int] | None = None):
        return f"{'+'.join(colour)} {depth} {rows}"

    return lambda query: kit._registry.read(f"seeds://north?{query}").data


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("colour=red&depth=1&colour=blue", "red+blue 1 None"),
        ("colour=red,blue&colour=&colour=a%2Cb&colour=red#colour=x", "red+blue+a,b+red 0 None"),
        ('colour=["a,b"]&colour=[c', "a,b+[c 0 None"),
        ("rows=1&rows=2&other=1&other=2", " 0 {1, 2}"),
        ("depth=&depth=2&depth=%32", " 2 None"),
    ],
)
def test_a_repeated_query_key_loses_no_value(read, query, expected):
    assert read(query) == expected


def test_two_values_for_one_are_refused(read):
    with pytest.raises(InvalidArgument, match="'depth' takes one value, but the URI gives '1', '2'"):
        read("depth=1&depth=2")
