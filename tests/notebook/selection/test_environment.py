import ast

import pytest

from prompt_kit.notebook.selection.environment import Environment

NEEDED = [
    'os.environ["A"]',
    'from os import environ as e\ne["A"]',
    'os.environ.pop("A")',
    'os.environ["A"] += ":more"',
    'os.environ["A"] = os.environ["A"].strip()',
    'NAME = "A"\nos.environ[NAME]',
    'os.getenv("A", "x")\ndef f(): return os.environ["A"]',
    'try: os.environ["A"]\nexcept ValueError: pass',
    'try: os.environ["A"]\nexcept KeyError: raise SystemExit("Set A.")',
    'try: x\nexcept KeyError: os.environ["A"]',
    'assert "A" in os.environ',
    'if "A" not in os.environ: sys.exit("Set A.")',
    'key = os.getenv("A")\nif not key: raise RuntimeError("Set A.")',
    'if os.getenv("A") is None: raise RuntimeError("Set A.")',
]
NOT_NEEDED = [
    'os.getenv("A")',
    'os.getenv(key="A")',
    'float(os.environ.get("A", 0.8))',
    'os.environ.pop("A", None)',
    'if "A" in os.environ: os.environ["A"]',
    'if x and "A" in os.environ:\n    def f(): return os.environ["A"]',
    'if "A" not in os.environ: pass\nelse: os.environ["A"]',
    'if os.getenv("A") is not None: os.environ["A"]',
    'os.environ["A"] if os.environ.get("A") else 1',
    '"A" in os.environ and os.environ["A"]',
    '"A" not in os.environ or os.environ["A"]',
    'has = "A" in os.environ\nif has: os.environ["A"]',
    '{name: os.environ[name] for name in ("A",) if name in os.environ}',
    'def f():\n    if "A" not in os.environ: return\n    return os.environ["A"]',
    'try: os.environ["A"]\nexcept (ValueError, KeyError): pass',
    'try: os.environ["A"]\nexcept: pass',
    'with contextlib.suppress(KeyError): os.environ["A"]',
    'os.environ["A"] = "x"\nos.environ["A"]',
    'os.environ["A"] = os.getenv("A", "x")\nos.environ["A"]',
    'os.environ.setdefault("A", "x")\nos.environ["A"]',
    'os.environ.update(A="x")\nos.environ["A"]',
    'os.environ |= {"A": "x"}\nos.environ["A"]',
    'if os.getenv("A"): raise RuntimeError("Unset A.")',
    'if x and not os.getenv("A"): raise RuntimeError("Set A.")',
    'key = os.getenv("A")\nkey = key or from_file()\nassert key',
]


@pytest.mark.parametrize("source", NEEDED + NOT_NEEDED)
def test_a_variable_is_required_if_the_code_fails_without_it(source):
    module = ast.parse(source)
    use = Environment(list(ast.walk(module)))
    assert (use.read, use.demanded - use.supplied) == ({"A"}, {"A"} if source in NEEDED else set())
