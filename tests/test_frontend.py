"""The committed build of the front end is that of its source."""

import hashlib
from pathlib import Path

FRONTEND = Path(__file__).parents[1] / "frontend"


def test_the_build_is_not_stale():
    """If this fails, run `npm run build` in frontend/."""
    lines = (FRONTEND / "build.sha256").read_text("utf-8").splitlines()
    recorded = {name: digest for digest, name in map(str.split, lines)}
    sources = [*FRONTEND.glob("*.ts"), *FRONTEND.glob("extension/*"), *FRONTEND.glob("pane/*")]
    names = {*recorded, *(path.relative_to(FRONTEND).as_posix() for path in sources)}
    assert {name: hashlib.sha256((FRONTEND / name).read_bytes()).hexdigest() for name in names} == recorded
