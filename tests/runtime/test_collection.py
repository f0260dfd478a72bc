"""Two collections in one process share nothing."""

import threading

import pytest

from prompt_kit import Collection
from prompt_kit.runtime import workers
from prompt_kit.runtime.errors import Fault


def test_calls_that_never_end_count_against_their_own_collection(monkeypatch):
    monkeypatch.setattr(workers, "MOST_STUCK_CALLS", 1)
    one, other, release = Collection(), Collection(), threading.Event()
    one.limits.render_seconds = 0.05
    one.prompt(name="p")(lambda: release.wait() and "Late.")
    other.prompt(name="p")(lambda: "Quick.")
    try:
        with pytest.raises(Fault, match="timeout"):
            one.get("p")
        with pytest.raises(Fault, match="calls that never ended"):
            one.get("p")
        assert other.get("p").text == "Quick."
    finally:
        release.set()


def test_an_error_shows_its_own_collections_line():
    one, other = Collection(), Collection()
    one.add_template("p", "One {{ 1 / 0 }}")
    other.add_template("p", "Other")
    with pytest.raises(Fault) as caught:
        one.get("p")
    assert "prompt 'p', line 1:\n    One {{ 1 / 0 }}" in caught.value.detail
