import pytest

CELL = "%%prompt q\nlanguage: str\nglobal RULES\n---\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("%prompt co", {"%prompt complete", "%prompt connect", "%prompt config"}),
        ("%prompt show rev", {"%prompt show review-code"}),
        ("%prompt complete review-code l", {"%prompt complete review-code language"}),
        ("%prompt show review-code language=r", {"%prompt show review-code language=rust"}),
        ("%prompt run rev", {"%prompt run review-code"}),
        ("%prompt run --max-tokens 9 review-code language=r", {"%prompt run --max-tokens 9 review-code language=rust"}),
        ("%prompt eval other rev", {"%prompt eval other review-code"}),
        ("%prompt eval --fresh --against rev", {"%prompt eval --fresh --against review-code"}),
        ("%prompt remove docs", {"%prompt remove docs://style"}),
        ("%prompt check --client cursor gem", {"%prompt check --client cursor gemini-cli"}),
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


HEADER = '%%prompt q\n"""About\nit."""\nlanguage: Literal[\n    "go",\n]  # Which\n'
PICK = "lang: one_of(['go', 'rust', 'go lang'])\nkit: suggest(lambda lang: [lang + '-kit']) = ''\n---\n{{ lang }}"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("%%prompt q\ntone: Lit", {"tone: Literal"}),
        (HEADER + "code: Te", {"code: Text"}),
        (HEADER + "exa", {"example("}),
        (HEADER + "example(la", {"example(language="}),
        (HEADER + "global RUL", {"global RULES"}),
        (HEADER + "tone: one_of(RUL", {"tone: one_of(RULES"}),
        ("%%prompt q\nDear all,\ntone: Lit", {"tone: Lit"}),
        ("%%prompt q\nRole: pri", {"Role: pri"}),
        ("%%prompt q\npri", {"pri"}),
        ("%%prompt q\ntopic: {{ topic }} {{ to", {"topic: {{ topic }} {{ topic"}),
        ('%%prompt q\n{% link "docs://', {'{% link "docs://style'}),
        ('%%prompt q\n{% embed "docs://', {'{% embed "docs://style', '{% embed "docs://secret'}),
    ],
)
def test_in_a_cell_with_no_rule_yet(notebook, typed, offered):
    notebook.run(
        "%%resource docs://style\nA",
        "from prompt_kit import kit\nRULES = []\nkit.resource('docs://secret', public=False)(lambda: 'A')",
    )
    assert set(notebook.completions(typed)) == offered


@pytest.mark.parametrize("start", ["%prompt show pick ", "%prompt complete pick kit ", "%%prompt pick "])
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("lang=", ["lang=go", "lang=rust", 'lang="go lang"']),
        ("lang=g", ["lang=go", 'lang="go lang"']),
        ('lang="go l', ['lang="go lang"']),
        ("lang=go kit=", ["lang=go kit=go-kit"]),
        ("la", ["lang="]),
    ],
)
def test_an_arguments_values(notebook, start, typed, offered):
    notebook.run(f"%%prompt pick\n{PICK}")
    assert notebook.completions(start + typed) == [start + each for each in offered]


def test_the_text_to_complete(notebook):
    notebook.run(f"%%prompt pick\n{PICK}")
    start = "%prompt complete pick lang "
    assert notebook.completions(start) == [start + each for each in ("go", "rust", '"go lang"')]
    assert notebook.completions(start + "r") == [start + "rust"]


def test_a_cell_that_has_not_run_has_no_arguments_to_offer(notebook):
    assert notebook.completions("%%prompt new la") == ["%%prompt new la"]
