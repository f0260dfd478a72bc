"""How to install a plugin in each real client as its README says, and call one of its skills."""

import shlex

from real_clients import ClaudeCode, Codex, Copilot, TerminalClient
from sandbox import wait


def _install(client, folder, program, verb):
    client.box.run(program, "plugin", "marketplace", "add", folder)
    client.box.run(program, "plugin", verb, f"{client.server}@{client.server}")


def _command(sign, plugin, skill, values):
    return " ".join([f"{sign}{plugin}:{skill}", *map(shlex.quote, values.values())])


class ClaudeCodePlugin(ClaudeCode):
    def register(self, folder):
        allowed = {"defaultMode": "default", "allow": [f"mcp__plugin_{self.server}_{self.server}"]}
        self.box.write(self.box.home / ".claude/settings.json", {"permissions": allowed})
        _install(self, folder, "claude", "install")

    def line(self, prompt, values):
        return _command("/", self.server, prompt, values) + " "


class CopilotPlugin(Copilot):
    """In a terminal, since `copilot -p` takes a command for plain text."""

    def register(self, folder):
        box = self.box
        box.write(box.home / ".copilot/config.json", {"trustedFolders": [str(box.project)]})
        _install(self, folder, "copilot", "install")
        box.open_terminal("copilot", "--allow-tool", self.server)
        box.expect("Manual Approval")
        self.sessions = 0

    def line(self, prompt, values):
        return _command("/", self.server, prompt, values) + " "

    def send(self, line):
        """Each session starts the server again, and the model is asked without its tools until that is done."""
        self.sessions += 1
        logs = self.box.home / ".copilot/logs"
        wait(
            lambda: sum(each.read_text().count("initialized as client") for each in logs.iterdir()) >= self.sessions, 40
        )
        self.box.settle()
        TerminalClient.send(self, line)


class CodexPlugin(Codex):
    has_plugins = "true"

    def start(self, folder):
        super().start("")
        _install(self, folder, "codex", "add")

    def line(self, prompt, values):
        return _command("$", self.server, prompt, values)


PLUGIN_CLIENTS = {"claude-code": ClaudeCodePlugin, "copilot": CopilotPlugin, "codex": CodexPlugin}
