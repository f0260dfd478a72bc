"""Times `%prompt export` in a live kernel, with verification: the example notebook, large files, growing collections.

python tests/benchmarks/exporting.py [PROMPTS ...]
"""

import os
import platform
import random
import shutil
import statistics
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from kernels import Kernel

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
SIZES = [100, 500, 5000]
REPEATS = 5
SHARED = """from prompt_kit import kit, one_of
LANGUAGES = ["python", "rust"]
NOTES = {}
def note(key):
    return NOTES[key]
"""
# The prompts take these forms in turn. The last makes them all depend on one table that grows with them.
FORMS = [
    "%%prompt plain-{n} --quiet\nExplain {{{{ topic }}}}, as task {n}.",
    "%%prompt typed-{n} language=rust --quiet\nlanguage: one_of(LANGUAGES)\n---\nReview {{{{ language }}}}, task {n}.",
    "@kit.prompt(examples=[{{'size': 2}}])\ndef function_{n}(size: int):\n    return 'Task {n}. ' * size",
    "NOTES[{n}] = str({n})\nkit.add_template('noted-{n}', note({n}) + '{{{{ N | length }}}}', globals={{'N': NOTES}})",
]


@contextmanager
def live_kernel():
    with tempfile.TemporaryDirectory() as folder, Kernel(Path(folder)) as kernel:
        kernel.run("%load_ext prompt_kit")
        yield kernel


def timed_export(kernel):
    start = time.perf_counter()
    kernel.run("%prompt export server.py")
    return time.perf_counter() - start


def megabytes(process):
    """With its children."""
    total = 0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            total += each.memory_info().rss
    return total / 1e6


def measured_export(kernel):
    """The seconds, and the most memory that it added to the kernel's."""
    process, done = psutil.Process(kernel.value("__import__('os').getpid()")), threading.Event()
    samples = [megabytes(process)]

    def sample():
        while not done.wait(0.1):
            samples.append(megabytes(process))

    threading.Thread(target=sample, daemon=True).start()
    seconds = timed_export(kernel)
    done.set()
    return seconds, max(samples) - samples[0]


def example_notebook():
    cells = nbformat.read(NOTEBOOKS / "git-assistant.ipynb", 4).cells
    with live_kernel() as kernel:
        shutil.copy(NOTEBOOKS / "STYLE.md", kernel.folder)
        kernel.run(*(each.source for each in cells if each.cell_type == "code" and "%prompt export" not in each.source))
        times = [timed_export(kernel) for _ in range(REPEATS)]
    print(f"git-assistant.ipynb: first {times[0]:.2f} s, median of {REPEATS} {statistics.median(times):.2f} s")


def growing(sizes):
    print("prompts  seconds  ms/prompt  added MB")
    for size in sizes:
        with live_kernel() as kernel:
            kernel.run(SHARED, *(FORMS[n % len(FORMS)].format(n=n) for n in range(size)))
            seconds, added = measured_export(kernel)
        print(f"{size:7,}  {seconds:7.2f}  {seconds / size * 1000:9.1f}  {added:8.0f}", flush=True)


def packing():
    for size in (4, 22):
        with live_kernel() as kernel:
            (kernel.folder / "data.bin").write_bytes(random.Random(0).randbytes(size * 10**6))
            kernel.run('%%prompt p --quiet\n{% embed file="data.bin" %}')
            print(f"A binary file of {size} MB: {timed_export(kernel):.2f} s", flush=True)


if __name__ == "__main__":
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores", flush=True)
    example_notebook()
    packing()
    growing([int(word) for word in sys.argv[1:]] or SIZES)
