"""Text that is made to break templates and literals."""

from hypothesis import strategies as st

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
