"""The prompts that real clients are given: one for each thing that a client might do to a prompt."""

from pathlib import Path

RECORDINGS = Path(__file__).parent / "recordings"
GIT_NOTEBOOK = Path(__file__).parents[2] / "notebooks/git-assistant.ipynb"
WAREHOUSE_NOTEBOOK = GIT_NOTEBOOK.with_name("warehouse.ipynb")

_DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP4z8DwHwAFAAH/VscvDQAAAABJRU5ErkJggg=="
CELLS = [
    f"""\
%load_ext prompt_kit
import base64
from prompt_kit import Collection, kit, project
kit.name = "trial"
DOT = base64.b64decode("{_DOT}")

def fruits():
    project("completed").touch()
    return ["apple", "apricot"]

@kit.refresh(every=1)
def changing():
    made = Collection()
    if project("changed").exists():
        made.add_template("late", "I came late.", description="It appears while the server runs.")
    return made""",
    "%%resource docs://rules --mime text/markdown\nBe brief.",
    "%%prompt one\nThe topic is <{{ topic }}>.",
    '%%prompt optional\nwho: str\ntone: str = "calm"\n---\nGreet <{{ who }}> in a <{{ tone }}> way.',
    '%%prompt typed\nn: int\nlevel: Literal["low", "high"]\n---\nNext is <{{ n + 1 }}> at <{{ level }}>.',
    "%%prompt pasted\ncode: Text\n---\nReview:\n{{ code }}",
    '%%prompt lines\nFirst line.\nSay "hi" to C:\\temp, é.\n\nLast line.',
    "%%prompt turns\nA question.\n{% assistant %}\nAn answer.\n{% user %}\nAnother question.",
    '%%prompt embedded\nFollow these.\n{% embed "docs://rules" %}',
    '%%prompt linked\nSee this.\n{% link "docs://rules" %}',
    '%%prompt picture\nglobal DOT\n---\nLook at this.\n{% image data=DOT, mime="image/png" %}',
    '%%prompt sound\nHear this.\n{% audio data="RIFFxxxxWAVE".encode(), mime="audio/wav" %}',
    '%%prompt binary\nRead this.\n{% embed "docs://a.bin", data="AB".encode(), mime="application/octet-stream" %}',
    "%%prompt dollars\nIt costs $5 for <{{ topic }}>.",
    "%%prompt shell\nUse !`echo RAN` here.",
    "%%prompt fruit\nname: suggest(fruits)\n---\nEat <{{ name }}>.",
]

CASES = [
    ("one", {"topic": "big cats"}),
    ("optional", {"who": "Ada"}),
    ("optional", {"who": "Ada", "tone": "warm"}),
    ("typed", {"n": "3", "level": "high"}),
    ("pasted", {"code": 'def f():\n    return "C:\\temp"'}),
    ("lines", {}),
    ("turns", {}),
    ("embedded", {}),
    ("linked", {}),
    ("picture", {}),
    ("sound", {}),
    ("binary", {}),
    ("dollars", {"topic": "tea"}),
    ("shell", {}),
]

GIT_CASES = [
    ("summarize-changes", {"branch": "feature/discounts"}),
    ("review-pr", {"number": "3"}),
    ("draft-release-notes", {"tag": "v0.2.0", "audience": "developers"}),
    ("review-code", {"code": "def add(item, cart=[]):\n    cart.append(item)\n    return cart", "language": "python"}),
]

WAREHOUSE_PROMPT = ("ask", {"question": "Which product sells best?"})
WAREHOUSE_CALLS = [
    ("run_query", {"sql": "SELECT name, cents FROM products"}),
    ("run_query", {"sql": "DELETE FROM orders"}),
]
UNHINTED_TOOL = '@kit.tool\ndef unhinted():\n    "It may do anything."\n    return "It ran."'
FINDING = {"summary": "We have 5 customers.", "sql": "SELECT count(*) FROM customers"}
