import pytest

CELL = "%%prompt q\nlanguage: str\nglobal RULES\n---\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("%prompt co", {"%prompt complete", "%prompt connect", "%prompt config"}),
        ("%prompt show rev", {"%prompt show review-code"}),
        ("%prompt complete review-code l", {"%prompt complete review-code language"}),
        ("%prompt show review-code language=r", {"%prompt show review-code language=rust"}),
        ("%prompt export a.py --th", {"%prompt export a.py --thin"}),
        ("%%prompt q --ti", {"%%prompt q --title"}),
        (CELL + "{{ lan", {"{{ language"}),
        (CELL + "{{ RU", {"{{ RULES"}),
        (CELL + "{{ language | fen", {"{{ language | fence"}),
        (CELL + "{% ass", {"{% assistant"}),
        (CELL + '{% embed "docs://st', {'{% embed "docs://style'}),
        (CELL + "pri", {"pri"}),
        ("zi", {"zip"}),
    ],
)
def test_the_tab_key(notebook, typed, offered):
    notebook.run("%%resource docs://style\nA", "%%prompt review-code\nlanguage: Literal['go', 'rust']\n---\nA")
    assert set(notebook.completions(typed)) == offered
