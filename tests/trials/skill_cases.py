"""The prompts whose skills real clients are given: one for each thing that a client might do to a skill."""

from trial_cases import CELLS, GIT_CASES

_SHARED = ("%%resource", *(f"%%prompt {name}\n" for name in ("optional", "typed", "dollars", "embedded", "picture")))
_TRIAL = [
    "%load_ext prompt_kit\nimport base64\nfrom prompt_kit import kit\nkit.name = 'trial'",
    next(line for line in CELLS[0].splitlines() if line.startswith("DOT")),
    *(cell for cell in CELLS if cell.startswith(_SHARED)),
    '%%prompt last\nskill(placeholders={})\nnote: str = ""\n---\nTidy up.{% if note %}\n\n{{ note }}{% endif %}',
    (
        '%%prompt imported\nskill(placeholders={"first": "$0", "second": "$second"}, arguments=["first", "second"])\n'
        "first: str\nsecond: str\n---\nMove <{{ first }}> to <{{ second }}>."
    ),
    (
        '%%prompt mixed\nsize: int\n---\nTake {{ size + 1 }}.\n{% embed "docs://rules" %}\n{% link "docs://rules" %}\n'
        '{% assistant %}\nI see.\n{% user %}\n{% audio data="RIFFxxxxWAVE".encode(), mime="audio/wav" %}'
    ),
]
_READS_PROJECT = [
    "%load_ext prompt_kit\nfrom prompt_kit import kit, project\nkit.name = 'here'",
    '@kit.prompt\ndef where():\n    "Name the folder."\n    return f"The folder is {project().name}."',
]
PLUGIN_CELLS = {"trial": _TRIAL, "here": _READS_PROJECT}

SKILL_CASES = {
    "git-assistant": GIT_CASES,
    "trial": [
        ("optional", {"who": "Ada Lovelace", "tone": "warm"}),
        ("dollars", {"topic": "tea"}),
        ("embedded", {}),
        ("last", {"note": "gently"}),
        ("imported", {"first": "big cats", "second": "Peru"}),
        ("typed", {"n": "3", "level": "high"}),
        ("picture", {}),
        ("mixed", {"size": "1"}),
    ],
    "here": [("where", {})],
}
"""By the plugin's name."""
