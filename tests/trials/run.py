"""Gives prompts, tools and skills to real clients, and records what each sends to a mock model.

It installs the clients with npm, and needs Linux with unshare, ip, tmux and ripgrep.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from datetime import date
from importlib.metadata import version
from pathlib import Path

import nbformat
from plugin_clients import PLUGIN_CLIENTS
from real_clients import REAL_CLIENTS
from sandbox import Sandbox, run_isolated, wait
from skill_cases import PLUGIN_CELLS, SKILL_CASES
from trial_cases import (
    CASES,
    CELLS,
    FINDING,
    GIT_CASES,
    GIT_NOTEBOOK,
    RECORDINGS,
    UNHINTED_TOOL,
    WAREHOUSE_CALLS,
    WAREHOUSE_NOTEBOOK,
    WAREHOUSE_PROMPT,
)

INSTALLED = Path(__file__).parents[2] / "build/real-clients"
# What a client says of its own accord: its instructions, and where and when it runs.
_OWN_WORDS = re.compile(r"\s*<(system-reminder|session_context|environment_context|local-command-\w+)>")
_CLOCK = re.compile(r"<current_datetime>.*?</current_datetime>\s*")


def prompt_kit(*words):
    command = [sys.executable, "-m", "prompt_kit", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def notebook_of(cells, path):
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), path)
    return path


def export_both(folder):
    prompt_kit("export", notebook_of(CELLS, folder / "trial.ipynb"), "-o", folder / "trial.py")
    prompt_kit("export", GIT_NOTEBOOK, "-o", folder / "git-assistant.py")


def record(name, folder):
    recording = {"package": REAL_CLIENTS[name].package, "date": str(date.today()), "prompts": []}
    runs = [("trial", CASES, []), ("git-assistant", GIT_CASES, [])]
    runs += [("trial", CASES, choices.split()) for choices in REAL_CLIENTS[name].other_choices]
    for index, (server, cases, choices) in enumerate(runs):
        box = Sandbox(folder / f"{name}-{index}", INSTALLED / "node_modules/.bin")
        settings = prompt_kit("config", name, folder / f"{server}.py", *choices)
        flags = [flag for flag in ("--flatten", "--tools") if f'"{flag}"' in settings]
        client = REAL_CLIENTS[name](box, server, settings)
        for prompt, values in cases:
            line = client.line(prompt, values)
            received = tidied(client.get(line), box)
            print(name, *flags, repr(line), "->", received, flush=True)
            case = {"server": server, "flags": flags, "prompt": prompt, "values": values}
            recording["prompts"].append(case | {"typed": line, "received": received})
        if index == 0 and name not in ("codex", "copilot"):  # They have neither prompts nor a menu for them.
            recording |= {"follows_list_changes": follows_list_changes(client), "completes": completes(client)}
        client.stop()
    save(recording, RECORDINGS / f"{name}.json")


def record_warehouse(name, folder):
    box = Sandbox(folder / f"{name}-warehouse", INSTALLED / "node_modules/.bin")
    notebook = nbformat.read(WAREHOUSE_NOTEBOOK, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(UNHINTED_TOOL))
    nbformat.write(notebook, box.project / "warehouse.ipynb")
    prompt_kit("export", box.project / "warehouse.ipynb", "-o", box.project / "warehouse.py")
    settings = prompt_kit("config", name, box.project / "warehouse.py")
    client = REAL_CLIENTS[name](box, "warehouse", settings)

    def received(line):
        parts = tidied(client.get(line), box)
        print(name, repr(line), "->", parts, flush=True)
        return parts

    def called(tool, values):
        return {"tool": tool, "values": values, "received": received(f"CALL {tool} {json.dumps(values)}")}

    flags = [flag for flag in ("--flatten", "--tools") if f'"{flag}"' in settings]
    recording = {"package": client.package, "date": str(date.today()), "flags": flags}
    recording["prompt"] = {"received": received(client.line(*WAREHOUSE_PROMPT))}
    recording["calls"] = [called(*each) for each in WAREHOUSE_CALLS]
    if name == "codex":  # Nobody is there to approve a call.
        recording["writes"] = [called("unhinted", {}), called("save_finding", FINDING)]
        client.start(f'{settings}default_tools_approval_mode = "writes"')
        recording["writes_if_told_to_ask"] = [called("save_finding", FINDING), called(*WAREHOUSE_CALLS[0])]
    client.stop()
    save(recording, RECORDINGS / f"warehouse/{name}.json")


def record_skills(name, folder):
    recording = {"package": PLUGIN_CLIENTS[name].package, "date": str(date.today()), "skills": []}
    for plugin, cases in SKILL_CASES.items():
        box = Sandbox(folder / f"{name}-plugin-{plugin}", INSTALLED / "node_modules/.bin")
        source, cells = str(box.top / plugin), PLUGIN_CELLS.get(plugin)
        notebook = notebook_of(cells, box.top / f"{plugin}.ipynb") if cells else GIT_NOTEBOOK
        prompt_kit("export", notebook, "--as", "plugin", "-o", source)
        box.write(box.home / ".config/uv/uv.toml", f'no-index = true\nfind-links = ["{INSTALLED / "wheels"}"]')
        box.env["PATH"] = f"{Path(sys.executable).parent}:{box.env['PATH']}"  # For uvx.
        box.run("uvx", "--from", source, plugin, "--help")  # No client waits for a first installation.
        client = PLUGIN_CLIENTS[name](box, plugin, source)
        for prompt, values in cases:
            line = client.line(prompt, values)
            received = tidied(client.get(line), box)
            print(name, repr(line), "->", received, flush=True)
            case = {"plugin": plugin, "prompt": prompt, "values": values}
            recording["skills"].append(case | {"typed": line, "received": received})
        client.stop()
    save(recording, RECORDINGS / f"skills/{name}.json")


def save(recording, path):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(recording, indent=1, ensure_ascii=False) + "\n", "utf-8")


def tidied(parts, box):
    """Less what the client adds to every conversation, and the paths and times of this run."""
    kept = [part for part in parts or [] if not _OWN_WORDS.match(part[2]) and "/clear" not in part[2]]
    varying = rf"{re.escape(str(box.top))}[\w./-]*|(?<=Wall time: )[\d.]+"
    return [[role, kind, _CLOCK.sub("", re.sub(varying, "…", text))] for role, kind, text in kept]


def follows_list_changes(client):
    (client.box.project / "changed").touch()
    time.sleep(10)  # Nothing shows that a client has ignored the notice.
    return "I came late." in str(client.get(client.line("late", {})))


def completes(client):
    client.type_without_sending(client.line("fruit", {"name": "ap"}).rstrip('" '))
    return wait((client.box.project / "completed").exists, 5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", default=list(REAL_CLIENTS), help=", ".join(REAL_CLIENTS))
    parser.add_argument("--only", choices=["prompts", "warehouse", "skills"], help="run one kind of trial")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        if options.only in (None, "prompts"):
            export_both(options.inside)
        for name in options.clients:
            for kind, trial in {"prompts": record, "warehouse": record_warehouse, "skills": record_skills}.items():
                if options.only in (None, kind) and (kind != "skills" or name in PLUGIN_CLIENTS):
                    trial(name, options.inside)
        return 0
    packages = [REAL_CLIENTS[name].package for name in options.clients]
    subprocess.run(["npm", "install", "--prefix", INSTALLED, "--no-package-lock", "-E", *packages], check=True)
    libraries = ["hatchling", *(f"{each}=={version(each)}" for each in ("jinja2", "mcp"))]  # For a plugin's uvx.
    subprocess.run([sys.executable, "-m", "pip", "download", "-qd", INSTALLED / "wheels", *libraries], check=True)
    with tempfile.TemporaryDirectory() as folder:
        return run_isolated(__file__, *sys.argv[1:], "--inside", folder)


if __name__ == "__main__":
    sys.exit(main())
