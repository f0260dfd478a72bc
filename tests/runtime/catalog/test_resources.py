from pathlib import Path
from typing import Literal
from urllib.parse import quote

import pytest
from pydantic import BaseModel

from prompt_kit import InvalidArgument, one_of, suggest
from prompt_kit.runtime.text import as_text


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


ESCAPES = ["..%2Fa", "%2E%2E%2Fa", "a%2F..%2F..%2Fb", "..%5Ca", "%2Fetc%2Fa", "C%3A%5Ca", "a%00", "..", "%20..%2Fa"]


class Place(BaseModel):
    path: str


def echoing(kit, uri, declared=str, **options):
    @kit.resource(uri, **options)
    def page(name: declared = ""):
        return as_text(name)

    return lambda asked: kit._registry.read(asked).data


@pytest.mark.parametrize("value", ESCAPES)
@pytest.mark.parametrize("declared", [str, Path, list[str], suggest(["a"]), int | str])
@pytest.mark.parametrize(("uri", "start"), [("d://{name}", "d://"), ("d://{+name}", "d://"), ("d:{?name}", "d:?name=")])
def test_a_variable_cannot_leave_its_folder(kit, uri, start, declared, value):
    with pytest.raises(InvalidArgument, match="outside its folder"):
        echoing(kit, uri, declared)(start + value)


@pytest.mark.parametrize(
    ("uri", "declared", "asked"),
    [
        ("d:{?name}", list[str], "d:?name=a,%2Fb"),
        ("d:{?name}", list[Path], "d:?name=a&name=../b"),
        ("d:{?name}", list[str], 'd:?name=["\\u002e./b"]'),
        ("d:{?name}", Place, 'd:?name={"path":"/b"}'),
        ("d://x{/name*}", list[str], "d://x/%2E%2E/b"),
    ],
)
def test_nor_can_a_part_of_one(kit, uri, declared, asked):
    with pytest.raises(InvalidArgument, match="outside its folder"):
        echoing(kit, uri, declared)(asked)


@pytest.mark.parametrize(
    ("declared", "options", "value"),
    [
        *((str, {}, value) for value in ("main..dev", "a/b.md", "a/../b", "a, /b")),
        *((each, {}, "../a") for each in (one_of(["../a"]), Literal["../a"], list[one_of(lambda: ["../a"])])),
        (int | Literal["/a"], {}, "/a"),
        (str, {"exempt": ["name"]}, "/a"),
        (str, {"exempt": "name"}, "../a"),
    ],
)
def test_what_stays_inside_or_is_declared_passes(kit, declared, options, value):
    assert echoing(kit, "d://{name}", declared, **options)(f"d://{quote(value, '')}") == value


@pytest.mark.parametrize("tag", ["embed", "link"])
def test_a_prompt_is_refused_too_and_only_its_author_learns_how_to_exempt(kit, tag):
    echoing(kit, "d://{name}")
    kit.add_template("p", f"{{% {tag} 'd://{{name}}' %}}", arguments={"name": str})
    with pytest.raises(InvalidArgument, match="outside its folder") as caught:
        kit.get("p", name="../a")
    assert 'exempt=["name"]' in caught.value.detail and "exempt" not in caught.value.message


def test_no_source_sees_a_value_that_is_refused(kit):
    seen = []

    def pages(typed, folder):
        seen.append(folder + typed)
        return ["a"]

    @kit.resource(uri := "d://{folder}/{name}")
    def page(folder: str, name: suggest(pages, search=True)):
        return name

    asked = [("", "../x"), ("../", "x"), ("y", "x")]
    assert [kit.complete(uri, "name", typed, folder=folder).values for typed, folder in asked] == [[], [], ["a"]]
    assert seen == ["xy"]


def test_only_a_variable_can_be_exempt(kit):
    with pytest.raises(ValueError, match=r"no \{nmae\} to exempt"):
        echoing(kit, "d://{name}", exempt=["nmae"])


def test_a_side_file_is_read_again_for_its_type_only_once_it_has_changed(kit, folder, monkeypatch):
    for name in "ab":
        (folder / name).mkdir()
        (folder / name / "notes.md").write_text(name)
        kit.add_template(name, "Text.", skill={"files": name})
    registry, opened, read_bytes = kit._registry, [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.append(path.parent.name) or read_bytes(path))
    assert (registry.read("resource://files/a/notes.md").data, set(opened)) == ("a", {"a"})
    opened.clear()
    assert registry.skill_files() == registry.skill_files() == {f"{name}/notes.md": "text/markdown" for name in "ab"}
    assert opened == ["b"]
    (folder / "b/notes.md").write_bytes(b"\xff\xfe")
    assert registry.read("resource://files/b/notes.md").data == b"\xff\xfe"
