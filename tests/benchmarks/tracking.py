"""What the kit adds to an ordinary cell, and how soon a frozen model starts.

Two kernels run the same cells in turns, and only one has the extension loaded. The tables take 2 GB in all.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from kernels import Kernel
from servers import on_pipes

REPEATS = 21
SETUP = """
import numpy as np, pandas as pd
rng = np.random.default_rng(0)
small = pd.DataFrame({"kind": rng.choice(list("abc"), 1000), "n": rng.random(1000)})
wide = pd.DataFrame(rng.random((100, 500)))
records = [{"id": n, "tags": [str(n)]} for n in range(200_000)]
words = {str(n): n for n in range(1_000_000)}
def mean_by(table, key):
    return table.groupby(key).mean()
"""
LARGE = "large = pd.DataFrame(rng.random((12_500_000, 10)), columns=list('abcdefghij'))"
CELLS = {
    "An assignment": "x = 1",
    "Twenty assignments": "\n".join(f"x{n} = [{n}]" for n in range(20)),
    "A helper on a small table": "means = mean_by(small, 'kind')",
    "A new column": "small['m'] = small.n * 2",
    "A table of 500 columns": "corner = wide.iloc[:3, :3]",
    "200,000 records": "records[5]['id'] += 1",
    "A dict of a million": "words['a'] = len(words)",
    "A loop of a million": "total = 0\nfor n in range(1_000_000):\n    total += n",
}
LARGE_CELLS = {
    "An assignment, beside a 1 GB table": "x = 1",
    "The head of that table": "top = large.head()",
    "One of its values": "large.loc[5, 'a'] = x",
    "The mean of its column": "mean = large['b'].mean()",
}
IMPORTS = "import time\nimport numpy as np"
TRAINING = """#| freeze
weights, until = np.zeros((500, 500)), time.monotonic() + 10
while time.monotonic() < until:
    weights += np.random.default_rng().random(weights.shape)
"""


def seconds_for(work, *given):
    start = time.perf_counter()
    work(*given)
    return time.perf_counter() - start


def compare(kernels, cells):
    for name, cell in cells.items():
        turns = [[seconds_for(kernel.run, cell) * 1000 for kernel in kernels] for _ in range(REPEATS)]
        without = statistics.median(plain for plain, _ in turns)
        added = statistics.median(loaded - plain for plain, loaded in turns)
        print(f"{name:<38}{without:8.1f}{added:8.1f}", flush=True)


def cell_costs(folder):
    with ExitStack() as stack:
        kernels = [stack.enter_context(Kernel(folder)) for _ in range(2)]
        kernels[1].run("%load_ext prompt_kit")
        print(f"{'Cell, in ms':<38}{'alone':>8}{'added':>8}")
        for setup, cells in ((SETUP, CELLS), (LARGE, LARGE_CELLS)):
            for kernel in kernels:
                kernel.run(setup)
            compare(kernels, cells)


def first_answer(server):
    with on_pipes(server) as pipes:
        assert pipes.result("prompts/get", name="p")["messages"]


def frozen_start(folder):
    with Kernel(folder) as kernel:
        kernel.run("%load_ext prompt_kit", IMPORTS)
        kernel.run("%%prompt p\nglobal np\n---\n{{ np.pi }}", "%prompt export imports.py")
        kernel.run(TRAINING, "%%prompt p\nglobal np, weights\n---\n{{ np.mean(weights) }}", "%prompt export frozen.py")
    turns = [[seconds_for(first_answer, folder / name) for name in ("imports.py", "frozen.py")] for _ in range(5)]
    imports, frozen = map(statistics.median, zip(*turns, strict=True))
    print(f"To the first answer: {imports:.2f} s with the imports alone, {frozen:.2f} s with 10 s of training frozen")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        cell_costs(Path(scratch))
        frozen_start(Path(scratch))
