"""Runs the kit on Windows, and fails if a command does, or prints anything stray.

Give it the command of a Windows Python that has the kit with its `models` extra, and Git on its PATH:

    python tests/trials/windows.py .venv\\Scripts\\python.exe
    python tests/trials/windows.py wine /path/to/python.exe

Set PYTHONUTF8 nowhere, since the trial is about Windows' own default.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CLONE = Path(__file__).parents[2]
sys.path.insert(0, str(CLONE / "tests/support"))

from provider import OPENAI, serving_provider  # noqa: E402

STRAY = re.compile(r"Traceback|\wWarning|\bnul\b|\\u[0-9a-f]{4}|█|\r(?!\n)|�")
NAMES = "Zoë, Ágnes, 李"
PEOPLE = [
    "#| keep\nimport asyncio\nasyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())",
    'import os\nwith open("data/people.csv") as file, open(os.devnull, "w"):\n    NAMES = file.read()',
    "%%prompt greet\nword: str\nglobal NAMES\nexample(word='Hello')\n---\n{{ word }}, {{ NAMES }}",
    "from prompt_kit.evals import evaluation\n"
    "evaluation('greet').score(lambda reply: 'Hello' in reply.text, name='polite')",
]
READS_ELSEWHERE = """import pathlib
from prompt_kit import kit
@kit.prompt
def elsewhere():
    return pathlib.Path({!r}).read_text()"""


class Trial:
    def __init__(self, python, folder, variables):
        self.python, self.folder, self.variables, self.failures = python, folder, variables, 0

    def run(self, *words, expected="", status=0):
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True}
        done = subprocess.run([*self.python, *words], cwd=self.folder, env=os.environ | self.variables, **streams)
        said = (done.stdout + done.stderr).decode(errors="replace")
        is_right = done.returncode == status and expected in said and not STRAY.search(said)
        self.failures += not is_right
        print(f"\n{'ok' if is_right else 'FAILED'}: python {' '.join(words)}\n{said}", flush=True)
        return said.strip()

    def kit(self, line, **expecting):
        self.run("-m", "prompt_kit", *line.split(), **expecting)

    def fetch(self, line, expected):
        """Only the client is in UTF-8 mode, so that it can print any answer to a pipe."""
        self.run("-X", "utf8", "notebooks/fetch_prompt.py", *line.split(), expected=expected)

    def write(self, name, *cells):
        """As a Jupytext file, which needs no library."""
        (self.folder / name).write_text("".join(f"# %%\n{cell}\n\n" for cell in cells), "utf-8")


def the_readmes_main_job(trial):
    trial.kit("export notebooks/git-assistant.ipynb -o build/git_assistant.py", expected="4 prompts")
    trial.fetch("build/git_assistant.py review-pr number=3", "Add discount codes")


def a_server_and_a_package(trial):
    trial.kit("list peo*.py", expected="greet word")
    trial.kit("export people.py -o server.py", expected="root: data/people.csv\r\n")
    trial.fetch("server.py greet word=Hi", f"Hi, {NAMES}")
    trial.kit("export people.py --as package -o team", expected="carries: data/people.csv")
    (trial.folder / "team/src/start.py").write_text("from team import main\nmain()")
    trial.fetch("team/src/start.py greet word=Hi", f"Hi, {NAMES}")


def an_evaluation(trial):
    trial.kit(f"eval people.py --model {OPENAI}", expected="polite")


def paths_that_cannot_travel(trial):
    trial.write("slashes.py", "%load_ext prompt_kit", *(each.replace("data/", "data\\\\") for each in PEOPLE))
    trial.kit("export slashes.py --as package -o slashed", expected="'data/people.csv'", status=1)
    # Under Wine, the trial's folder is on Z: and this file is on C:.
    making = "import os, tempfile; file, name = tempfile.mkstemp('.txt'); os.write(file, b'far'); print(name)"
    far = trial.run("-c", making)
    trial.write("far.py", "%load_ext prompt_kit", READS_ELSEWHERE.format(far))
    trial.kit("export far.py --as package -o distant --strict", expected="is outside the notebook's", status=1)
    trial.run("-c", f"import os; os.remove({far!r})")


def main():
    if not (python := sys.argv[1:]):
        sys.exit(__doc__)
    python[0] = str(Path(shutil.which(python[0]) or python[0]).absolute())
    with tempfile.TemporaryDirectory(prefix="trial é ") as scratch, serving_provider() as provider:
        trial = Trial(python, Path(scratch), provider.environment)
        shutil.copytree(CLONE / "notebooks", trial.folder / "notebooks")
        (trial.folder / "data").mkdir()
        (trial.folder / "data/people.csv").write_text(NAMES, "utf-8")
        trial.write("people.py", "%load_ext prompt_kit", *PEOPLE)
        for part in (the_readmes_main_job, a_server_and_a_package, an_evaluation, paths_that_cannot_travel):
            part(trial)
    sys.exit(f"{trial.failures} failed." if trial.failures else 0)


if __name__ == "__main__":
    main()
