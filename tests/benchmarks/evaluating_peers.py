"""Installs promptfoo and pydantic-evals, and runs each on the cases in a folder. A run gives its mean score."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version

PROMPTFOO, PYDANTIC_EVALS = "0.126.0", "2.84.0"
MODEL, INSTRUCTION, AT_ONCE = "gpt-4o-mini", "Label this: ", 8

_PROMPTFOO_OFF = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "REDTEAM_REMOTE_GENERATION")
_PROMPTFOO_CONFIG = {
    "prompts": [INSTRUCTION + "{{ text }}"],
    "providers": [f"openai:chat:{MODEL}"],
    "defaultTest": {"assert": [{"type": "equals", "value": "{{ label }}"}]},
    "tests": "file://cases.csv",
}
_ONLY_THE_STAND_IN = """
const send = globalThis.fetch, allowed = new URL(process.env.OPENAI_BASE_URL).origin + "/";
globalThis.fetch = (to, options) =>
  String(to.url ?? to).startsWith(allowed) ? send(to, options) : Promise.reject(new Error("Not the stand-in"));
"""
"""With telemetry off, promptfoo still posts an event that says so to its makers. No variable stops that one."""

_PYDANTIC_SCRIPT = f"""
import csv
from pydantic_ai import Agent
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

agent = Agent("openai-chat:{MODEL}")

async def triage(text):
    return (await agent.run({INSTRUCTION!r} + text)).output

with open("cases.csv") as file:
    cases = [Case(inputs=row["text"], expected_output=row["label"]) for row in csv.DictReader(file)]
dataset = Dataset(name="triage", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(triage, max_concurrency={AT_ONCE}, progress=False)
assert not report.failures, report.failures[0]
print(report.averages().assertions)
"""


def _output(words, folder, environment):
    """The caller's own keys, proxies and settings stay out."""
    bare = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
    ended = subprocess.run(words, cwd=folder, env=bare | environment, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(f"{words[0]} ended with {ended.returncode}:\n{ended.stdout[-2000:]}{ended.stderr[-2000:]}")
    return ended.stdout


def _install_once(folder, pins, *commands):
    """The stamp is written last, so that an install that broke off is tried again."""
    stamp, wanted = folder / "installed.txt", "\n".join(pins)
    if not (stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing {', '.join(pins)} in {folder}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        for words in commands:
            subprocess.run(words, check=True)
        stamp.write_text(wanted)


class Promptfoo:
    name = f"promptfoo {PROMPTFOO}"

    def __init__(self, peers):
        if not (shutil.which("node") and shutil.which("npm")):
            sys.exit("promptfoo needs node (22.22 or later) and npm on PATH.")
        home, pin = peers / "promptfoo", f"promptfoo@{PROMPTFOO}"
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"]  # Install scripts download more.
        _install_once(home, [pin], ["npm", "install", "--prefix", home, *flags, pin])
        self._program = home / "node_modules/.bin/promptfoo"

    def __call__(self, folder, environment):
        (folder / "promptfooconfig.json").write_text(json.dumps(_PROMPTFOO_CONFIG))
        (folder / "guard.cjs").write_text(_ONLY_THE_STAND_IN)
        settings = {f"PROMPTFOO_DISABLE_{each}": "true" for each in _PROMPTFOO_OFF} | {
            "PROMPTFOO_CONFIG_DIR": str(folder / "config"),
            "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0",  # Some cases are meant to fail.
        }
        # --no-write spares it the database for its viewer, which is work that the other peer does not do.
        flags = f"-j {AT_ONCE} --no-cache --no-write --no-share --no-table --no-progress-bar --output out.json"
        _output(
            ["node", "--require", "./guard.cjs", self._program, "eval", *flags.split()], folder, environment | settings
        )
        counts = json.loads((folder / "out.json").read_text("utf-8"))["results"]["stats"]
        assert not counts["errors"], counts
        return counts["successes"] / (counts["successes"] + counts["failures"])


class PydanticEvals:
    name = f"pydantic-evals {PYDANTIC_EVALS}"

    def __init__(self, peers):
        home = peers / "pydantic-evals"
        self._python = home / "bin/python"
        # The same client as ours, so that its version is no part of the difference.
        pins = [
            f"pydantic-evals=={PYDANTIC_EVALS}",
            f"pydantic-ai-slim[openai]=={PYDANTIC_EVALS}",
            f"openai=={version('openai')}",
        ]
        _install_once(
            home, pins, [sys.executable, "-m", "venv", home], [self._python, "-m", "pip", "install", "-q", *pins]
        )

    def __call__(self, folder, environment):
        (folder / "triage.py").write_text(_PYDANTIC_SCRIPT)
        return float(_output([self._python, "triage.py"], folder, environment | {"PYDANTIC_AI_NO_BANNER": "1"}))
