"""An OAuth issuer on loopback, which signs in whoever asks."""

import json
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec


class Key:
    def __init__(self, private=None, algorithm="ES256"):
        self.private, self.algorithm = private or ec.generate_private_key(ec.SECP256R1()), algorithm
        self.id = uuid.uuid4().hex

    def published(self):
        return jwt.get_algorithm_by_name(self.algorithm).to_jwk(self.private.public_key(), True) | {"kid": self.id}


class Issuer(ThreadingHTTPServer):
    def __init__(self, path, metadata_path):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url, self.metadata_path = self.origin + path, metadata_path
        self.keys, self.key_fetches, self.is_down = [Key()], 0, False
        self.answering = threading.Event()
        self.answering.set()
        self.person = "ada"
        self.metadata = {
            "issuer": self.url,
            "jwks_uri": f"{self.origin}/keys",
            "authorization_endpoint": f"{self.origin}/authorize",
            "token_endpoint": f"{self.origin}/token",
            "registration_endpoint": f"{self.origin}/register",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
        }

    def claims(self, audience, **changes):
        usual = {"iss": self.url, "aud": audience, "sub": "ada", "client_id": "tests", "exp": int(time.time()) + 3600}
        return {name: value for name, value in (usual | changes).items() if value is not None}

    def token(self, audience, key=None, **changes):
        key = key or self.keys[-1]
        return jwt.encode(self.claims(audience, **changes), key.private, key.algorithm, key.id and {"kid": key.id})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, url = self.server, urlsplit(self.path)
        if url.path == issuer.metadata_path:
            self._reply(200, issuer.metadata)
        elif url.path == "/keys":
            issuer.key_fetches += 1
            issuer.answering.wait()
            self._reply(502 if issuer.is_down else 200, {"keys": [key.published() for key in issuer.keys]})
        elif url.path == "/authorize":
            asked = dict(parse_qsl(url.query))
            answer = urlencode({"code": issuer.person, "state": asked["state"]})
            self._reply(302, {}, Location=f"{asked['redirect_uri']}?{answer}")
        else:
            self._reply(404, {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/register":
            return self._reply(201, json.loads(body) | {"client_id": "registered"})
        form = dict(parse_qsl(body))
        token = self.server.token(form["resource"], sub=form["code"], client_id=form["client_id"])
        return self._reply(200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600})

    def _reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_issuer(path="", metadata_path="/.well-known/oauth-authorization-server"):
    with Issuer(path, metadata_path) as issuer:
        threading.Thread(target=issuer.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield issuer
        finally:
            issuer.answering.set()
            issuer.shutdown()
