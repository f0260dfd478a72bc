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


SHOP_TOOLS = '''from prompt_kit import ToolError, kit, one_of

STOCK, CALLS = {"kettle": 3, "teapot": 0}, []

@kit.tool(read_only=True, examples=[{"product": "kettle"}])
def stock(product: one_of(STOCK)) -> dict:
    """Say how many are in stock."""
    CALLS.append(f"stock {product}")
    return {"product": product, "count": STOCK[product]}

@kit.tool(examples=[{"product": "kettle"}])
def reserve(product: one_of(STOCK), count: int = 1) -> str:
    """Set products aside for a customer.

    Args:
        product: Which product.
        count: How many.
    """
    CALLS.append(f"reserve {product}")
    if count > STOCK[product]:
        raise ToolError(f"Only {STOCK[product]} are left.")
    STOCK[product] -= count
    return "Reserved."
'''
