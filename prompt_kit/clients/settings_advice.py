"""What a person must know beside a client's settings."""

from dataclasses import dataclass, field

from ..runtime.text import Json, to_json
from .profiles import Client
from .settings import SETTINGS, TOKEN_VARIABLE, Launch, toml_value


@dataclass
class Advice:
    place: str
    """Where the settings go."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def launch_advice(client: Client, launch: Launch) -> Advice:
    settings = SETTINGS[client.name]
    advice = Advice(f"Merge these settings into {settings.file}.")
    if launch.required:
        needs = f"The server needs {_listed(launch.required)}"
        if client.name == "claude-desktop":
            advice.warnings += [f"{needs}. Fill in each blank, since {client.title} passes on none of your own."]
        else:
            advice.warnings += [f"{needs}. {client.title} passes on what is set where you start it."]
    if launch.optional:
        example = _as_typed(client, {settings.values_key: {launch.optional[0]: "VALUE"}})
        advice.notes += [
            f"The server can do without {_listed(launch.optional)}, so the settings leave that to the code. "
            f"To set one, add {example} to the server's entry."
        ]
    if launch.command[0] in ("uv", "uvx"):
        needs = "uvx comes with uv" if launch.command[0] == "uvx" else "Each person needs uv"
        advice.notes += [f"{needs}. If {client.title} does not find it, give its full path as the command."]
    for flag, reason in settings.flags.items():
        if flag in launch.command:
            advice.notes += [f"The settings have {flag}, since {client.title} {reason}. --no-{flag[2:]} leaves it out."]
        else:
            advice.warnings += [f"Without {flag}, prompts may not arrive whole: {client.title} {reason}."]
    if not {"--flatten", "--tools"}.intersection(launch.command):
        advice.notes += _remedies(client)
    advice.notes += _on_use(client, launch.name)
    return advice


def url_advice(client: Client, name: str) -> Advice:
    settings = SETTINGS[client.name]
    advice = Advice(f"Merge these settings into {settings.file}.")
    if not settings.remote:
        advice.place = f"{client.title} has no file for a URL. Open Settings, Connectors, and add a custom connector."
    advice.notes += [f"If the server has a sign-in, {settings.sign_in.format(name=name)}."]
    if settings.bearer:
        entry = _as_typed(client, settings.bearer)
        source = f", and set {TOKEN_VARIABLE} where you start {client.title}" if TOKEN_VARIABLE in entry else ""
        advice.notes += [f"If it takes a bearer token, add {entry} to its entry{source}."]
    else:
        advice.notes += ["A connector is not known to send a bearer token, so start the server with --oauth-issuer."]
    for flag, reason in settings.flags.items():
        advice.warnings += [f"{client.title} {reason}: the server must have been started with {flag}."]
    advice.notes += ([] if settings.flags else _remedies(client)) + _on_use(client, name)
    return advice


def _on_use(client: Client, name: str) -> list[str]:
    return [words for words in (SETTINGS[client.name].about_more, client.usage.replace("SERVER", name)) if words]


def _remedies(client: Client) -> list[str]:
    words = f"`check --client {client.name}` says whether your prompts need --flatten or --tools there."
    return [words] if any(rule.remedy for rule in client.rules) else []


def _listed(variables: list[str]) -> str:
    return f"the environment variable{'s' if variables[1:] else ''} {', '.join(variables)}"


def _as_typed(client: Client, part: Json) -> str:
    """A part of an entry, on one line in the syntax of that client's file."""
    if client.name == "codex":
        ((key, value),) = part.items()
        return f"{key} = {toml_value(value)}"
    if client.name == "goose":
        return " and ".join(f"{key}: {to_json(value)}" for key, value in part.items())
    return to_json(part)[1:-1]
