"""Runs `prompt-kit improve` on a real small model, with four intents of BANKING77 as the cases.

Give the path of `banking_data/test.csv`, from a clone of github.com/PolyAI-LDN/task-specific-datasets. It needs what
try_ollama.py needs, and is no part of CI.
"""

import csv
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from try_ollama import download, environment_for, serving

LABELS = {"card_arrival": "delivery", "change_pin": "pin", "exchange_rate": "exchange", "request_refund": "refund"}
CELLS = [
    "%load_ext prompt_kit",
    "%%prompt intent\nLabel this message to a bank with one word: delivery, pin, exchange or refund.\n"
    "Message: {{ text }}",
    """\
from prompt_kit.evals import evaluation

intents = evaluation("intent", cases="messages.csv")
intents.score(lambda reply, label: reply.text.strip(' ."').lower() == label, name="right")""",
]
OPTIONS = "--model ollama:smol --answer label --max-tokens 8 --temperature 0 --concurrency 1"

if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8", newline="") as file:
        rows = [(text, LABELS[intent]) for text, intent in csv.reader(file) if intent in LABELS]
    with tempfile.TemporaryDirectory(prefix="try-improving-") as scratch:
        folder = Path(scratch)
        with (folder / "messages.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
        nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS))), folder / "n.ipynb")
        download(folder / "weights")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            environment = environment_for(folder, probe.getsockname()[1])
        with serving(folder, environment, most_tokens=200):
            command = [sys.executable, "-m", "prompt_kit", "improve", "n.ipynb", "intent", *OPTIONS.split()]
            for more in ([], ["--json"]):  # The second must make no call.
                subprocess.run([*command, *more, "--timeout", "1200"], cwd=folder, env=environment, check=True)
