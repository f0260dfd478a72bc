import csv
import io
import json
import re

from compare_import import trimmed
from hypothesis import assume, given
from hypothesis import strategies as st
from imports import import_files

SYNTAX = [
    *["{", "}", "{{", "}}", "{%", "%}", "{#", "#}", "{# ", "-", "+", "{% raw %}", "{% endraw %}", "{%- endraw", "raw"],
    *["\n", "\n\n", " ", "\t", "---", "\n---\n", "name: str", "global x", "example(", ">>> ", "%%prompt", "#", "?"],
    *["\r", "\f", "\0", "\x85", "\u2028", "\ufeff", "\\", '"', "'", '" ', "' ", '"""', "$", "$1", "é", "=", "--"],
]
texts = st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3), min_size=1, max_size=14).map("".join)
labels = st.text(st.characters(exclude_characters=":{}\n\r\0", codec="utf-8"), min_size=1, max_size=4)
labels |= st.sampled_from(["self", "not", "None", "if", "in", "or", "global", "example", "loop", "range", "str", "ﬁ"])


def as_saved(text):
    """Files are read with any line ending as LF, and several NULs close together are taken for UTF-16."""
    assume(text.strip() and text.count("\0") < 3 and not text.startswith("\ufeff"))
    return re.sub("\r\n?", "\n", text)


def as_csv(*rows):
    file = io.StringIO()
    csv.writer(file).writerows([("act", "prompt"), *rows])
    return file.getvalue()


def as_toml(**strings):
    return "\n".join(
        f"{key} = " + json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f") for key, value in strings.items()
    )


@given(texts)
def test_text_without_placeholders_comes_back_unchanged_from_every_format(text):
    expected = trimmed(as_saved(text))
    assume(not re.search(r"\$\{|\$ARGUMENTS|\\\$[0-9]|\{\{\w[\w-]*\}\}", text))
    below_settings = f"---\ndescription: D\n---\n{text}"
    files = dict.fromkeys(["a.md", "b/SKILL.md", "c.prompt.md"], below_settings)
    files |= {"d/system.md": text, "e.csv": as_csv(("e", text)), "f.toml": as_toml(prompt=expected)}
    if not expected.startswith("---"):
        files["g.txt"] = text
    result = import_files(files, "--no-positional")
    assert [result.text(path[0]) for path in files] == [expected] * len(files)


@given(st.lists(texts, min_size=1, max_size=4), texts)
def test_text_around_placeholders_is_unchanged_and_so_is_the_value(stretches, value):
    stretches = [f"<{stretches[0]}", *stretches[1:], ">"]
    assume(not any("args" in each for each in stretches))
    result = import_files({"p.toml": as_toml(prompt="{{args}}".join(stretches))})
    assert result.text("p", args=value) == value.join(stretches)


@given(texts, texts)
def test_any_title_and_description_make_a_valid_cell(title, description):
    as_saved(title)
    result = import_files({"a.csv": as_csv((title, "A")), "b.toml": as_toml(prompt="B", description=description)})
    listed = {result.text(name): listing for name, listing in result.prompts.items()}
    assert re.fullmatch(r"\w[\w-]{0,63}", listed["A"]["name"], re.ASCII)

    def visible(text):
        return "".join(each for each in text if each.isprintable() and not each.isspace())

    if visible(title) and "Its title is now" not in result.report:
        assert visible(listed["A"].get("title", listed["A"]["name"])) == visible(title)
    assert visible(listed["B"]["description"]) == visible(description.strip() or "B")


@given(st.lists(st.tuples(labels, st.none() | texts), min_size=1, max_size=4, unique_by=lambda pair: pair[0].strip()))
def test_any_variable_becomes_an_argument_of_its_own(variables):
    variables = [(label, default and re.sub("[{}\r\0]", "", default).strip()) for label, default in variables]
    assume(all(any(map(str.isalnum, label)) for label, _ in variables))
    text = "".join(
        f"<${{{label}}}>" if default is None else f"<${{{label}:{default}}}>" for label, default in variables
    )
    result = import_files({"p.csv": as_csv(("p", text))})
    required = [name for name in result.arguments("p") if not name.endswith("?")]
    assert result.arguments("p")[: len(required)] == required
    values = iter(required)
    expected = "".join(f"<{next(values) if default is None else default}>" for _, default in variables)
    assert result.text("p", **{name: name for name in required}) == expected
