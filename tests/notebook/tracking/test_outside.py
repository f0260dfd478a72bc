"""What a statement does outside its process is seen as it runs, whichever library does it."""

import datetime
import ssl
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from selecting import watched_session

from prompt_kit.notebook.tracking.outside import Act


def acts(source, **names):
    """Of the last statement."""
    observations = watched_session(textwrap.dedent(source), **names).journal[0].observations
    seen = observations[max(observations)]
    return {act for act, _ in seen.acts} | {Act.WRITE for _ in seen.unheard}


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "old.txt").write_text("old")


@pytest.mark.parametrize(
    "source",
    [
        "open('a.txt', 'a').close()",
        "import os\nos.remove('old.txt')",
        "import pathlib\npathlib.Path('old.txt').rename('new.txt')",
        "with open('old.txt', 'r+') as file:\n    file.write('newer')",
        "import os, shutil\nos.mkdir('a')\nshutil.rmtree('a')",
        "import os\nos.system('echo a > made.txt')",
        "import polars\npolars.DataFrame({'a': [1]}).write_parquet('a' + '.parquet')",
        "import polars\nPLACE = '../elsewhere.csv'\npolars.DataFrame({'a': [1]}).write_csv(PLACE)",
        "import duckdb\nduckdb.sql(\"copy (select 1) to '../out.csv'\")",
        "import duckdb, os\ncon = duckdb.connect(os.path.join('..', 'far'))\ncon.sql('create table t (a int)')",
        "import sqlite3\ndb = sqlite3.connect('.hidden.db')\ndb.execute('create table t (a)')",
        "import concurrent.futures as f\nf.ThreadPoolExecutor().submit(open, 'a.txt', 'w').result().close()",
    ],
)
def test_a_write_is_seen(source):
    assert Act.WRITE in acts(source)


@pytest.mark.parametrize(
    "source",
    [
        "open('old.txt').read()",
        "open('old.txt', 'r+').read()",
        "import os\nopen(os.devnull, 'w').close()",
        "import os\nos.makedirs('out', exist_ok=True)",
        "import tempfile\nwith tempfile.TemporaryDirectory() as place:\n    open(place + '/a.txt', 'w').write('a')",
        "import os\nos.mkdir('model_cache')\nwith open('model_cache/a.bin', 'w') as file:\n    file.write('a')",
        "open('pk_writes.py', 'w').write('open(\"a.txt\", \"w\").close()')\nimport sys\nsys.path.append('.')\n"
        "import pk_writes; sys.path.pop()",
    ],
)
def test_what_is_no_write(source):
    assert acts(source) == set()


def test_a_store_is_found_in_a_folder_with_too_many_files_to_look_at(folder):
    for number in range(500):
        (folder / f"{number}.txt").write_text("a")
    source = "import polars, os\nos.mkdir('store')\npolars.DataFrame({'a': [1]}).write_csv(os.path.join('store', 'a'))"
    assert acts(source) == {Act.WRITE}


class _Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(204)
        self.end_headers()

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass


def _certified(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    days = datetime.datetime(2020, 1, 1), datetime.datetime(2120, 1, 1)
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, *days).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    path.write_bytes(
        made.public_bytes(pem) + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.fixture(params=["http", "https"])
def url(request, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Echo) as server:
        if request.param == "https":
            server.socket = _certified(tmp_path / "key.pem").wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"{request.param}://127.0.0.1:{server.server_port}"
        server.shutdown()


CLIENTS = {
    "requests": "import requests\nown = requests.Session()\nown.verify = own.trust_env = False\nsend = own.request",
    "httpx": "import httpx2\nsend = httpx2.Client(verify=False, trust_env=False).request",
    "async": """import asyncio, httpx2
loop, client = asyncio.new_event_loop(), httpx2.AsyncClient(verify=False, trust_env=False)
send = lambda *given, **named: loop.run_until_complete(client.request(*given, **named))""",
}


@pytest.mark.filterwarnings("ignore:Unverified")
@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("request_", "act"),
    [("'GET', URL", Act.FETCH), ("'POST', URL, json=1", Act.CALL), ("'GET', URL, json=1", Act.CALL)],
)
def test_a_request_is_heard_on_a_connection_that_is_kept_alive(url, client, request_, act):
    assert acts(f"{CLIENTS[client]}\nsend('GET', URL)\nsend({request_})", URL=url) == {act}
