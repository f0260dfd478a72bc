"""Which of $0 to $9 are arguments."""

import pytest
from imports import import_files

FLAGS = pytest.mark.parametrize("flags", [[], ["--positional"]], ids=["default", "positional"])


def served(text, *flags, settings=""):
    """With A, B and C for the first three arguments, as a client that goes by position fills them."""
    result = import_files({"p.md": f"---\n{settings}\n---\n{text}"}, *flags)
    names = [name.rstrip("?") for name in result.arguments("p") if name != "arguments?"]
    return result.text("p", **dict(zip(names, "ABC", strict=False))), result.report


@FLAGS
@pytest.mark.parametrize(
    ("settings", "text", "expected", "first"),
    [
        ("", "Review #$1 with priority $2.", "Review #A with priority B.", 1),
        ("", "Move $0 from $1 to $2.", "Move A from B to C.", 0),
        ("", "Copy $ARGUMENTS[0] to $1.", "Copy A to B.", 0),
        ("", "Fix $1; it costs $5 or $20.", "Fix A; it costs $5 or $20.", 1),
        ("", "!`git diff $1-$2`", "!`git diff A-B`", 1),
        ("", "Sum $1: `awk -v n=\"$2\" '{print $1}' $1`", "Sum A: `awk -v n=\"B\" '{print $1}' A`", 1),
        ("", 'Ship $1.\n```sh\necho "Usage: $0 x"\n```', 'Ship A.\n```sh\necho "Usage: $0 x"\n```', 1),
        ("", "See $1.\n```sh\nf() { echo $1; }\nf $1\n```", "See A.\n```sh\nf() { echo $1; }\nf A\n```", 1),
        ("argument-hint: [pr]", "```sh\ngh pr view $1\n```", "```sh\ngh pr view A\n```", 1),
        ("argument-hint: <a> [b] <c>", "Move $3 from $1 for $20.", "Move C from A for $20.", 1),
        ("arguments: [pr, who]", "Give $1 to $2.", "Give A to B.", 1),
        ("arguments: [pr, who]", "Give $0 to $1.", "Give A to B.", 0),
        ("arguments: [pr, who]", "Give $pr to $1.", "Give A to B.", 0),
    ],
)
def test_arguments_are_counted_as_the_file_counts_them(settings, text, expected, first, flags):
    result, report = served(text, *flags, settings=settings)
    assert (result, f"They count from {first}" in report) == (expected, True)


@FLAGS
@pytest.mark.parametrize("above", ["", "Check $1.\n"], ids=["alone", "beside an argument"])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Run `ps | awk '{print $1}'`.", "awk"),
        ("```sh\nawk -F'\\t' '\n  $2 > 1 { print $1 }\n' f\n```", "awk"),
        ("perl -pe 's/(a)/$1/'", "awk"),
        ('```bash\ncase "$1" in\n  a) run "$2";;\nesac\n```', "shell script"),
        ('Use `case "$1" in` there.', "shell script"),
        ('- Then:\n  ~~~\n  #!/bin/sh\n  cp "$1" "$2"\n  ~~~', "shell script"),
        ('```bash\nlog() {\n  echo "${RED}$1"\n}\n```', "shell script or function"),
        ("```js\ndb.query('SELECT * FROM t WHERE id = $1')\n```", "SQL"),
        ("Use `s.replace(/(a)/, '$1')`.", "regular expression"),
        ("It is $1/month, US$2, $2-$20, $1.00 or $20.", "a price"),
        ("Pipe it to awk '{print $1}' first.", "awk"),
        ("rename -n 's/(a)/$1/' *", "awk"),
        ("Run `SELECT * FROM t WHERE id = $1`.", "SQL"),
    ],
)
def test_codes_own_numbers_and_prices_stay_text_and_are_reported(text, reason, above, flags):
    result, report = served(above + text, *flags, settings="argument-hint: [a] [b]")
    assert result == above.replace("$1", "A") + text
    assert reason in report.partition("Taken for text: $1")[2].partition("\n")[0]


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ("", "```sh\ngh pr view $1\n```"),
        ("", "Use $2 alone."),
        ("", "| Local | $0 |"),
        ("argument-hint: [env]", "```sh\nDIR=$1\n```\n$ARGUMENTS"),
    ],
)
def test_a_doubt_stays_text_until_the_flag_settles_it(settings, text):
    result, report = served(text, settings=settings)
    assert (result, "If these are arguments, use --positional" in report) == (text.removesuffix("\n$ARGUMENTS"), True)
    assert "$" not in served(text, "--positional", settings=settings)[0]


@FLAGS
@pytest.mark.parametrize(
    "text",
    [
        "Please rename '$1' to '$2' everywhere.",
        "Run `tmux rename '$1'`, then perl '$2'.",
        "Create fix/$1 and UPDATE the changelog ($1).",
        "Run `SELECT 1` first, then report ($1).",
        "Name it $1.\n```js\nfunction name() { return '$1' }\n```",
        "shift $1 to the left",
        "Write about $1, and file it under $2.",
        "In case $1 is not in staging, stop.",
        "Copy it to this destination: $1",
    ],
)
def test_plain_words_are_not_taken_for_code(text, flags):
    assert served(text, *flags)[0] == text.replace("$1", "A").replace("$2", "B")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Turn $1 off in staging.", "Turn A off in staging."),
        ("Turn $0 off in $1.", "Turn A off in B."),
        (
            "Restart $1 per the runbook, then scale to $2 each region.",
            "Restart A per the runbook, then scale to B each region.",
        ),
        ("Create fix/$1-2024 and UPDATE the changelog ($1).", "Create fix/A-2024 and UPDATE the changelog (A)."),
        ("Run `git switch fix/$1-2024`.", "Run `git switch fix/A-2024`."),
        ("Pay $1 the sum of $2 USD.", "Pay A the sum of B USD."),
        ("Use `s.replace(a, b)` in $1.", "Use `s.replace(a, b)` in A."),
        ("Try SELECT a FROM t WHERE id = $1", "Try SELECT a FROM t WHERE id = A"),
    ],
)
def test_a_hint_or_the_flag_outweighs_a_guess(text, expected):
    assert served(text, settings="argument-hint: [a] [b]")[0] == served(text, "--positional")[0] == expected
    result, report = served(text)
    assert ("$" in result, "If these are arguments, use --positional" in report) == (True, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fix $1, which costs $2 per seat.", "Fix A, which costs $2 per seat."),
        ("Fix $1, which costs $0.", "Fix A, which costs $0."),
        ("Fix $0, which costs $1.", "Fix A, which costs $1."),
        ("Review $1. It costs $1 per seat.", "Review A. It costs $1 per seat."),
        ("Quote $1 at $1 a month, or $1/day.", "Quote A at $1 a month, or $1/day."),
        ("It costs $1 per seat. $ARGUMENTS", "It costs $1 per seat."),
    ],
)
def test_a_price_that_the_hint_does_not_cover_stays_text(text, expected):
    assert served(text, settings="argument-hint: [a]")[0].strip() == expected


def test_the_report_gives_the_files_own_lines():
    report = served("\nFix $1.\n\nawk '{print $4}'\nawk '{print $5}'", settings="description: D")[1]
    assert "Taken for arguments: $1. " in report
    assert "Taken for text: $4, $5 on lines 7, 8, as part of" in report


def test_no_positional_leaves_every_number():
    assert served("Fix $1.", "--no-positional")[0] == "Fix $1."


@pytest.mark.parametrize("flags", [[], ["--positional"], ["--no-positional"]])
def test_one_backslash_before_a_digit_is_dropped(flags):
    assert served(r"\$1.00 \$20 \$2 \$2M \$x \\$1.00", *flags)[0] == r"$1.00 $20 $2 $2M \$x \\$1.00"


def test_arguments_keep_their_places_and_hints():
    result = import_files({"p.md": "---\nargument-hint: <from> [via] <to>\n---\nMove $3 from $1."})
    assert (result.arguments("p"), result.hints("p")) == (["arg1?", "arg2?", "arg3?"], ["<from>", "[via]", "<to>"])
