"""A GitHub on loopback for the real gh, with one pull request that closes two issues."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The one host that gh calls over plain HTTP.
HOST = "github.localhost"
REPOSITORY = f"http://{HOST}/a/b"
PULL = {"id": "PR_7", "number": 7, "title": "Real", "body": "", "url": f"{REPOSITORY}/pull/7"}
CLOSES = [{"number": 8, "url": f"{REPOSITORY}/issues/8"}, {"number": 9, "url": f"http://{HOST}/c/d/issues/9"}]
ISSUE = {"__typename": "Issue", "number": 8, "title": "Real issue", "body": "b"}


def _answer(query, variables):
    if "closingIssuesReferences" in query:
        node = {"closingIssuesReferences": {"nodes": CLOSES}} if variables["id"] == PULL["id"] else None
        return {"data": {"node": node}}
    if "pullRequests(" in query:
        return {"data": {"repository": {"pullRequests": {"totalCount": 1, "nodes": [PULL]}}}}
    if "pullRequest(" in query:
        if variables["pr_number"] != PULL["number"]:
            message = f"Could not resolve to a PullRequest with the number of {variables['pr_number']}."
            return {"errors": [{"type": "NOT_FOUND", "message": message}]}
        return {"data": {"repository": {"pullRequest": PULL}}}
    if "issueOrPullRequest(" in query:
        return {"data": {"repository": {"hasIssuesEnabled": True, "issue": ISSUE}}}
    return {"data": {"repository": {"name": "b"}}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send("+real diff\n", "text/plain")

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(json.dumps(_answer(asked["query"], asked.get("variables"))), "application/json")

    def _send(self, text, kind):
        status = 200
        if not self.headers.get("Authorization", "").endswith(" good"):
            status, text, kind = 401, '{"message": "Bad credentials"}', "application/json"
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving_github(home):
    """Gives gh's environment. The server is its proxy and forwards nothing, so gh can reach no other host."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        proxy = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {
                **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY"], proxy),
                **dict.fromkeys(["NO_PROXY", "no_proxy", "GH_REPO"], ""),
                **dict.fromkeys(["GH_CONFIG_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME"], str(home)),
                **dict.fromkeys(["GH_NO_UPDATE_NOTIFIER", "DO_NOT_TRACK"], "1"),
                **dict.fromkeys(["GH_TOKEN", "GH_ENTERPRISE_TOKEN"], "good"),
                "GH_HOST": HOST,
            }
        finally:
            server.shutdown()
