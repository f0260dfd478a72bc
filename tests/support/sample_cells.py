"""Cells that the browser tests share, and ways to find the parts of a pane."""

SETUP = """%load_ext prompt_kit
import threading
from prompt_kit import kit

FRAMEWORKS = {"python": ["django", "fastapi", "flask"], "rust": ["actix", "axum"], "cobol": None}
RELEASED = threading.Event()

def frameworks(language):
    return [name for name in FRAMEWORKS[language]]

def echo(word):
    if word == "slow":
        RELEASED.wait()
    return f"<{word}>"
"""
REVIEW = """%%prompt review
"Review code."
code: Text                           # The code
language: one_of(FRAMEWORKS)         # Its language
framework: suggest(frameworks) = ""
depth: int = 1
example(code="print(1)", language="python")
example(code="fn main() {}", language="rust")
---
Review this **{{ language }}** code for {{ framework or "anything" }}, to depth {{ depth }}:
{{ code | fence(language) }}
{% assistant %}
On it.
"""
ECHO = "%%prompt echo\n'Say a word back.'\nword: str\nglobal echo\nexample(word='hi')\n---\n{{ echo(word) }}"


def result(pane):
    return pane.locator(".pk-output")


def suggestions(pane):
    return pane.locator(".pk-menu").get_by_role("option")


def pick(pane, field, value):
    pane.get_by_label(field).click()
    suggestions(pane).get_by_text(value, exact=True).click()
