import ast
import re

from hypothesis import example, given, settings
from hypothesis import strategies as st
from servers import imported

from prompt_kit import Collection, Text, suggest
from prompt_kit.export.literals import block, inline

TRAPS = [
    *("{{", "}}", "{%", "%}", "{#", "#}", "{% assistant %}", "{% embed file='x' %}", "{{ 7*7 }}", "{% endraw %}"),
    *(
        '"""',
        "'''",
        '"',
        "'",
        "\\",
        "\\n",
        "\\N{",
        "\n",
        "\r\n",
        "\r",
        "\n\n",
        " ",
        "\t",
        "\0",
        "\x0c",
        "\u2028",
        "\ufeff",
    ),
    *("---", ">>> ", "# /// script", "# ///", "```", "assistant:", "%%prompt x", "é", "😀"),
]
texts = st.lists(st.sampled_from(TRAPS) | st.text(max_size=5), max_size=12).map("".join)

KIT = Collection()
KIT.add_partial("inner", "{{ value }}")
KIT.resource("echo://{value}")(lambda value: value)
for name, declared in {"str": str, "text": Text, "suggest": suggest(["a"])}.items():
    KIT.add_template(
        name,
        "{% macro m(v) %}{% assistant %}<{{ v }}>{% endmacro %}<{{ value }}>{{ m(value) }}"
        "{% user %}<{% include 'inner' %}>{% embed data=value %}{% embed 'echo://{value}' %}",
        arguments={"value": declared},
    )


@given(st.sampled_from(["str", "text", "suggest"]), texts.filter(bool))
def test_any_value_arrives_unchanged_and_adds_no_message(name, value):
    messages = KIT.get(name, value=value).messages
    assert [each.role for each in messages] == ["user", "assistant", "user", "user", "user"]
    assert [each.content.text for each in messages[:3]] == [f"<{value}>"] * 3
    assert [each.content.resource.text for each in messages[3:]] == [value] * 2


@given(texts)
def test_text_in_a_raw_block_is_never_touched(text):
    text = text.replace("endraw", "")
    KIT.add_template("p", f"<{{% raw %}}{text}{{% endraw %}}>")
    assert KIT.get("p").text == f"<{text}>"


@given(texts | st.text(st.characters(), max_size=8))
@example("\udce9")
@example('\\"""\'\'\'"')
def test_any_text_survives_as_a_python_literal(text):
    for literal in (inline(text), block(text)):
        assert ast.literal_eval(ast.parse(literal.encode(), mode="eval")) == text
        assert not re.search(r"^# ///", literal, re.MULTILINE)


def test_any_template_text_survives_the_export(notebook, folder):
    bodies = []

    @settings(max_examples=80)
    @given(texts)
    def collect(text):
        bodies.append(text.replace("\r\n", "\n"))

    collect()
    for n, body in enumerate(bodies):
        notebook.run(
            f"%%prompt raw{n} --raw --quiet\n---\n<{body}>",
            f"%%resource text://{n}\n{body}",
            f"%%partial part{n}\n<{{% raw %}}{body.replace('endraw', '')}{{% endraw %}}>",
            f"%%prompt p{n} --quiet\n{{% include 'part{n}' %}}{{% embed 'text://{n}' %}}",
        )
    notebook.export()
    kit = imported(folder / "server.py").kit
    for n, body in enumerate(bodies):
        read = body.replace("\r\n", "\n")
        assert kit.get(f"raw{n}").text == f"<{read}>"
        assert kit.get(f"p{n}").text == f"<{read.replace('endraw', '')}>\n\n{read}"
