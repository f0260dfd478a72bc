"""How to set up each real client as a person would, and give it a prompt."""

import json
import shlex
import subprocess
import urllib.error
import urllib.request

from mock_model import DONE
from sandbox import wait

KEY = "dummy-key-for-a-mock"


def _quoted(value):
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


class RealClient:
    package = ""
    other_choices = ()
    """Flags of `config`, for runs beside the one with its usual settings."""

    def __init__(self, box, server, settings):
        self.box, self.server = box, server
        self.start(settings)

    def get(self, line):
        """What the model was sent for that line, or None."""
        self.box.model.last_words = None
        self.send(line)
        return self.box.model.last_words

    def type_without_sending(self, line):
        self.box.paste(line)
        self.box.press("Tab")
        self.box.press("C-c")

    def stop(self):
        self.box.close_terminal()


class TerminalClient(RealClient):
    def send(self, line):
        box = self.box
        box.paste(line)
        box.press("Enter")
        if line.startswith("CALL") and wait(lambda: "Allow once" in box.screen(), 5):  # Gemini CLI asks the person.
            print("It asked before the call.")
            box.press("Enter")
        if wait(lambda: box.model.last_words, 12):
            box.expect(DONE)
        box.paste("/clear")
        box.press("Enter")
        wait(lambda: DONE not in box.screen(), 20)


class ClaudeCode(TerminalClient):
    package = "@anthropic-ai/claude-code@2.1.358"

    def register(self, settings):
        box = self.box
        box.write(box.project / ".mcp.json", settings)
        allowed = {"defaultMode": "default", "allow": [f"mcp__{self.server}"]}
        box.write(box.home / ".claude/settings.json", {"enabledMcpjsonServers": [self.server], "permissions": allowed})

    def start(self, settings):
        box = self.box
        # What a person answers at the first start.
        answers = {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        trusted = {str(box.project): {"hasTrustDialogAccepted": True}}
        box.write(box.home / ".claude.json", answers | {"projects": trusted})
        box.env |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": box.model.url, "ENABLE_TOOL_SEARCH": "false"}
        box.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        self.register(settings)
        box.open_terminal("claude")
        box.expect("\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}")
        box.settle()
        box.press("Escape")  # It may offer another permission mode.
        box.paste("/mcp ")
        box.press("Enter")
        box.expect("✔")  # The server connects in the background.
        box.press("Escape")

    def line(self, prompt, values):
        return " ".join([f"/mcp__{self.server}__{prompt}", *map(shlex.quote, values.values())]) + " "


class GeminiCli(TerminalClient):
    package = "@google/gemini-cli@0.72.0"
    other_choices = ("--no-flatten",)

    def start(self, settings):
        box = self.box
        box.write(box.project / ".gemini/settings.json", settings)
        own = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        box.write(box.home / ".gemini/settings.json", own)
        box.write(box.home / ".gemini/trustedFolders.json", {str(box.project): "TRUST_FOLDER"})
        box.env |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": box.model.url}
        box.open_terminal("gemini", "-m", "gemini-2.5-flash")
        box.expect("Type your message")
        assert wait(self._is_connected), box.screen()
        box.paste("/commands reload ")  # It can build its commands before it has listed the prompts.
        box.press("Enter")

    def _is_connected(self):
        self.box.paste("/mcp list ")
        self.box.press("Enter")
        return wait(lambda: "Ready" in self.box.screen().rpartition("Configured MCP")[2], 5)

    def line(self, prompt, values):
        return " ".join([f"/{prompt}", *(f"--{name}={_quoted(value)}" for name, value in values.items())])


class Opencode(RealClient):
    """Through `opencode serve`, which its terminal program is a client of."""

    package = "opencode-ai@1.19.5"
    other_choices = ("--no-flatten", "--no-tools", "--no-flatten --no-tools")

    def start(self, settings):
        box = self.box
        box.write(box.project / "opencode.json", settings)
        takes = {"tool_call": True, "attachment": True, "modalities": {"input": ["text", "image"], "output": ["text"]}}
        options = {"baseURL": f"{box.model.url}/v1", "apiKey": KEY}
        provider = {"mock": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": takes}}}
        own = {"autoupdate": False, "share": "disabled", "snapshot": False, "model": "mock/m", "provider": provider}
        box.write(box.home / ".config/opencode/opencode.json", own | {"enabled_providers": ["mock"]})
        box.env |= {f"OPENCODE_DISABLE_{each}": "1" for each in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")}
        box.env |= {"npm_config_registry": box.model.url, "npm_config_fetch_retries": "0"}  # It installs at its start.
        words = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", "4096"]
        log = box.top / "opencode.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(words, cwd=box.project, env=box.env, stdout=output)
        assert wait(lambda: "listening" in log.read_text()), log.read_text()

    def line(self, prompt, values):
        return " ".join([f"/{self.server}:{prompt}", *map(shlex.quote, values.values())])

    def send(self, line):
        session = json.loads(self._post("/session", {"title": "trial"}))["id"]
        if not line.startswith("/"):
            self._post(f"/session/{session}/message", {"parts": [{"type": "text", "text": line}]})
            return
        name, _, words = line[1:].partition(" ")
        self._post(f"/session/{session}/command", {"command": name, "arguments": words})

    def _post(self, path, body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:4096{path}", json.dumps(body).encode(), headers)
        try:
            return urllib.request.urlopen(request, timeout=300).read()
        except urllib.error.HTTPError as error:
            return error.read()

    def type_without_sending(self, line):
        self.box.open_terminal("opencode", "attach", "http://127.0.0.1:4096")
        self.box.expect("Ask anything")
        super().type_without_sending(line)

    def stop(self):
        super().stop()
        self.process.terminate()


class Codex(RealClient):
    """It has no prompts, so the person asks the model to call the tool."""

    package = "@openai/codex@0.177.3"
    other_choices = ("--no-flatten", "--no-flatten --no-tools")
    has_plugins = "false"

    def start(self, settings):
        box = self.box
        own = f"""
            model = "mock"
            model_provider = "mock"
            check_for_update_on_startup = false
            web_search = "disabled"
            analytics.enabled = false
            features = {{ plugins = {self.has_plugins}, apps = false }}
            model_providers.mock = {{ name = "mock", base_url = "{box.model.url}/v1", env_key = "MOCK_KEY" }}
        """
        box.write(box.home / ".codex/config.toml", f"{own}\n{settings}")
        box.env["MOCK_KEY"] = KEY

    def line(self, prompt, values):
        return f"CALL {prompt} {json.dumps(values)}"

    def send(self, line):
        self.box.run("codex", "exec", "--skip-git-repo-check", line)


class Copilot(RealClient):
    """It has no prompts either."""

    package = "@github/copilot@1.0.102"
    other_choices = Codex.other_choices
    line = Codex.line

    def start(self, settings):
        box = self.box
        box.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "mock"}
        box.env["COPILOT_PROVIDER_BASE_URL"] = f"{box.model.url}/v1"
        self.register(settings)

    def register(self, settings):
        self.box.write(self.box.home / ".copilot/mcp-config.json", settings)

    def send(self, line):
        self.box.run("copilot", "--allow-tool", self.server, "-p", line)


REAL_CLIENTS = {
    "claude-code": ClaudeCode,
    "gemini-cli": GeminiCli,
    "opencode": Opencode,
    "codex": Codex,
    "copilot": Copilot,
}
