"""Times `prompt-kit import` on 1,000 made-up files, and `prompt-kit export` on the notebook, start-up included.

python tests/benchmarks/importing.py
"""

import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = 1000
WORDS = ["review", "the", "change", "and", "list", "each", "risk", "with", "its", "file", "naïve", "test", "for", "a"]
AWKWARD = ["---", "run: ${{ secrets.TOKEN }}", "{% if draft %}", ">>> 1 + 1", "Status: !`git status`", "It costs $5."]
LAYOUTS = {
    "commands/task-{n}.md": "---\ndescription: Task {n}\nargument-hint: [a] [b]\n---\n{body}\n$ARGUMENTS\n",
    "skills/task-{n}/SKILL.md": "---\nname: task-{n}\ndescription: >\n  Task {n}\n---\n{body}\n",
    "prompts/task-{n}.prompt.md": "---\ndescription: Task {n}\ntools: [search]\n---\n{body}\n${{input:area:Where}}\n",
    "gemini/task-{n}.toml": "description = 'Task {n}'\nprompt = '''\n{body}\n{{{{args}}}}\n'''\n",
    "patterns/task_{n}/system.md": "{body}\nWrite as {{{{author}}}}.\n",
}


def write_files(folder):
    """Gives their size in all."""
    chance, layouts, size = random.Random(0), list(LAYOUTS.items()), 0
    for n in range(FILES):
        lines = [" ".join(chance.choices(WORDS, k=16)) for _ in range(chance.randint(20, 160))]
        lines[10:10] = chance.sample(AWKWARD, 2)
        name, layout = layouts[n % len(layouts)]
        path = folder / name.format(n=n)
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes(layout.format(n=n, body="\n".join(lines)).encode())
    return size


def timed(*words):
    """In seconds. The command's progress goes to the terminal."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "prompt_kit", *words], stdout=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - start
    assert f"{FILES:,} prompts" in done.stdout.decode(), done.stdout
    return seconds


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, notebook = Path(scratch, "sources"), Path(scratch, "imported.ipynb")
        size = write_files(folder)
        machine = f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores"
        print(f"{FILES:,} files, {size / 1e6:.1f} MB; {machine}", flush=True)
        print(f"import: {timed('import', folder, '-o', notebook):.1f} s", flush=True)
        print(f"export: {timed('export', notebook, '-o', Path(scratch, 'server.py')):.1f} s")


if __name__ == "__main__":
    main()
