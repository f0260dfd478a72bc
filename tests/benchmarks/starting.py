"""How long the command takes, in units of `python -c "import mcp"`. They run in turns, and medians are printed."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

REPEATS = 11
PROGRAM = Path(sys.executable).with_name("prompt-kit")
LESSON = Path(__file__).parents[2] / "notebooks/1-first-prompt.ipynb"
COMMANDS = {
    "import mcp": [sys.executable, "-c", "import mcp"],
    "prompt-kit --help": [PROGRAM, "--help"],
    "prompt-kit list": [PROGRAM, "list", LESSON],
}


def seconds_for(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    turns = [list(map(seconds_for, COMMANDS.values())) for _ in range(REPEATS)]
    medians = list(map(statistics.median, zip(*turns, strict=True)))
    for name, seconds in zip(COMMANDS, medians, strict=True):
        print(f"{name:<20}{seconds:6.2f} s{seconds / medians[0]:6.2f}")
