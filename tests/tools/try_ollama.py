"""Tries `prompt-kit run` and `prompt-kit eval` against a real Ollama server, in each wire format that it speaks.

    uv run --no-project --with-editable '.[models]' --with huggingface_hub python tests/tools/try_ollama.py

It needs `ollama` on PATH, and no key. It downloads a small model from Hugging Face, and starts a server of its own on
a free loopback port. All that it makes is in a temporary folder, which it removes. It is no part of CI.
"""

import argparse
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import nbformat
import psutil

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
PROVIDERS = ("ollama", "openai-chat", "openai", "anthropic")
UNSCORED = 3
# On a busy machine, several threads spend their time waiting for each other.
MODELFILE = '''\
FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop "<|im_end|>"
PARAMETER temperature 0
PARAMETER num_thread 1
'''
CAPITALS = {
    "France": "Paris",
    "Italy": "Rome",
    "Spain": "Madrid",
    "Germany": "Berlin",
    "Japan": "Tokyo",
    "Egypt": "Cairo",
}
HEADER = '"Ask for a capital."\ncountry: str  # A country\nexample(country="France")\n---\n'
CELLS = [
    "%load_ext prompt_kit",
    f"%%prompt sentence\n{HEADER}What is the capital of {{{{ country }}}}? Answer in a full sentence.",
    f"%%prompt word\n{HEADER}Name the capital in one word. Norway\n{{% assistant %}}\nOslo\n{{% user %}}\n"
    "Peru\n{% assistant %}\nLima\n{% user %}\n{{ country }}",
    f"%%prompt judged\n{HEADER}What is the capital of {{{{ country }}}}?",
    f"""\
from prompt_kit.evals import evaluation, judge

cases = [dict(country=country, city=city) for country, city in {CAPITALS!r}.items()]
capitals = evaluation("sentence", cases=cases)
capitals.score(lambda reply, city: city in reply.text, name="right")
capitals.score(lambda reply: len(reply.text.split()) == 1, name="terse")
evaluation("judged", cases=cases[:2]).score(judge("It names a city."), name="city")""",
]


def environment_for(folder, port):
    """Every provider's address is this server, and no key or proxy of the contributor's is passed on."""
    theirs = re.compile(r"(OLLAMA|OPENAI|ANTHROPIC|PROMPT_KIT)_.*|.*_PROXY", re.IGNORECASE)
    address = f"http://127.0.0.1:{port}"
    return {name: value for name, value in os.environ.items() if not theirs.fullmatch(name)} | {
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_BASE_URL": f"{address}/v1",
        "OPENAI_BASE_URL": f"{address}/v1",
        "OPENAI_API_KEY": "none",
        "ANTHROPIC_BASE_URL": address,
        "ANTHROPIC_API_KEY": "none",
    }


def output_of(command, folder, environment, statuses=(0,)):
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode in statuses, f"{command} ended with {done.returncode}.\n{done.stdout}{done.stderr}"
    return done


def download(folder):
    from huggingface_hub import snapshot_download

    print(f"Downloading {REPOSITORY}, which is about 730 MB.")
    snapshot_download(REPOSITORY, local_dir=folder, allow_patterns=["*.json", "*.txt", "*.safetensors"])


@contextmanager
def serving(folder, environment, most_tokens=48):
    """Ollama, with the model `smol` made. Its home is the folder, since it writes a key pair there."""
    environment = environment | {"HOME": str(folder), "USERPROFILE": str(folder)}
    log = folder / "ollama.log"
    with log.open("wb") as file:
        server = psutil.Popen(["ollama", "serve"], env=environment, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 120
        while subprocess.run(["ollama", "list"], env=environment, capture_output=True).returncode:
            assert server.poll() is None and time.monotonic() < deadline, f"Ollama did not start.\n{log.read_text()}"
            time.sleep(0.2)
        print(output_of(["ollama", "--version"], folder, environment).stdout.strip())
        (folder / "Modelfile").write_text(f"{MODELFILE}PARAMETER num_predict {most_tokens}\n", "utf-8")
        output_of(["ollama", "create", "smol", "--quantize", "q8_0"], folder, environment)
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [server, *server.children(recursive=True)]
            for each in family:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            psutil.wait_procs(family, timeout=10)


class Trial:
    """The commands, on one model."""

    def __init__(self, provider, folder, environment):
        self.model, self._folder, self._environment = f"{provider}:smol", folder, environment

    def _command(self, verb, *words, statuses=(0,)):
        # Ollama's OpenAI formats put a temperature of 1 in place of the Modelfile's, unless they are given one.
        settings = ["--model", self.model, "--temperature", "0"]
        command = [sys.executable, "-m", "prompt_kit", verb, "capitals.ipynb", *words, *settings]
        return output_of(command, self._folder, self._environment, statuses)

    def _report(self, *words):
        """A model this small often gives no verdict as a judge, and that must show as unscored."""
        done = self._command("eval", *words, "--json", "--concurrency", "2", statuses=(0, UNSCORED))
        report = json.loads(done.stdout)
        unscored = sum(each["unscored"] for each in report["results"])
        assert done.returncode == (UNSCORED if unscored else 0), done
        assert not unscored or "The judge did not end with PASS or FAIL" in done.stderr, done
        assert "The judge failed" not in done.stderr, done
        return report

    def run(self):
        done = self._command("run", "sentence", "country=France", "--max-tokens", "3")
        usage = re.search(r"(\d+) tokens in, (\d+) out", done.stdout + done.stderr)
        assert done.stdout.startswith("The capital of") and usage and int(usage[1]) and int(usage[2]), done
        limit = "honoured" if int(usage[2]) <= 3 else "IGNORED"
        print(f"{self.model} run: {done.stdout.splitlines()[0]!r}, {usage[0]}, --max-tokens 3 {limit}")
        print(done.stderr, end="")

    def evaluate(self):
        words = ("sentence", "judged", "--against", "word")
        first = self._report(*words)
        results = {(each["prompt"], each["score"]): each for each in first["results"]}
        verdicts = {each["score"]: each["verdict"] for each in first["comparisons"]}
        # Two prompts on every case, then two more replies, and a verdict on each of those and on two of `word`.
        assert first["calls"] == 2 * len(CAPITALS) + 2 + 4, first
        assert not any(each["unscored"] for each in first["results"] if each["score"] != "city"), first
        assert min(results[prompt, "right"]["mean"] for prompt in ("sentence", "word")) > 0.5, first
        assert (verdicts["terse"], verdicts["right"]) == ("better", "unclear"), first
        second = self._report(*words)
        assert second == first | {"calls": 0}, second
        unscored = sum(each["unscored"] for each in first["results"])
        print(f"{self.model} eval: {first['calls']} calls, then 0; {verdicts}; {unscored} of 4 verdicts unreadable")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--provider", action="append", choices=PROVIDERS, help="may repeat; default: all")
    providers = dict.fromkeys(parser.parse_args().provider or PROVIDERS)
    if not shutil.which("ollama"):
        sys.exit("This needs `ollama` on PATH. Get it from https://ollama.com, or from conda-forge.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))  # So that it still cleans up.
    sys.stdout.reconfigure(line_buffering=True)
    print(", ".join(f"{name} {version(name)}" for name in ("pydantic-ai-slim", "openai", "anthropic")))
    with tempfile.TemporaryDirectory(prefix="try-ollama-") as scratch:
        folder = Path(scratch)
        download(folder / "weights")
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
        nbformat.write(notebook, folder / "capitals.ipynb")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            environment = environment_for(folder, probe.getsockname()[1])
        with serving(folder, environment):
            for provider in providers:
                trial = Trial(provider, folder, environment)
                trial.run()
                trial.evaluate()
    print("Passed.")


if __name__ == "__main__":
    main()
