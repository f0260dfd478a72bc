"""An OAuth issuer's signing keys: found through its metadata, and kept current.

PyJWT's own client forgets its keys when they expire, so an outage of the issuer would lock everyone out.
"""

import asyncio
import sys
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
import jwt

from ...kit_error import KitError
from ...text import Json
from .addresses import is_this_machine

ALGORITHMS = {
    "RSA": ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    "EC": ("ES256", "ES256K", "ES384", "ES512"),
    "OKP": ("EdDSA",),
}
"""By type of key. Asymmetric only: with any other, whoever can read the keys could sign."""

FETCH_SECONDS = 5
PAUSE_SECONDS = 5
"""Between fetches, since anyone can send a token that names an unknown key."""
KEEP_SECONDS = 300
"""How long a key that the issuer has withdrawn may still be trusted."""

SETTING = "--oauth-issuer or PROMPT_KIT_OAUTH_ISSUER"


class IssuerError(KitError):
    """The issuer did not give what was asked of it. That says nothing about a token."""


class Issuer:
    def __init__(self, url: str) -> None:
        """Asks the issuer at once, so that a wrong address stops the start and not each sign-in."""
        if not _is_secure(url):
            raise KitError(f"The issuer {url} is not on loopback, so it needs https. Change {SETTING}.")
        try:
            metadata = _metadata_of(url)
            self._keys_url: str = metadata["jwks_uri"]
            self._keys = _keys_at(self._keys_url)
        except IssuerError as error:
            fix = f"Check that {SETTING} is the `iss` of its tokens, and that this machine can reach it."
            raise KitError(f"Cannot use the OAuth issuer {url}: {error}.\n{fix}") from None
        self.name: str = metadata["issuer"]
        """In its own spelling, which tokens and clients match to the letter."""
        self.failure: str | None = None
        """Why the last fetch failed, if it did."""
        self._due, self._paused_until = time.monotonic() + KEEP_SECONDS, 0.0
        self._fetching = asyncio.Lock()

    def keys_for(self, header: Json) -> list[jwt.PyJWK]:
        """Those that may have signed a token with this header."""
        named = [key for key in self._keys if header.get("kid") in (None, key.key_id) or key.key_id is None]
        return [key for key in named if header["alg"] in ALGORITHMS[str(key.key_type)]]

    async def renew_if_old(self) -> None:
        if time.monotonic() >= self._due:
            await self.renew()

    async def renew(self) -> None:
        """Fetches the keys, unless that was just tried. If it fails, those at hand stay in use."""
        async with self._fetching:
            if time.monotonic() < self._paused_until:
                return
            try:
                self._keys, self.failure = await asyncio.to_thread(_keys_at, self._keys_url), None
            except IssuerError as error:
                if str(error) != self.failure:
                    fix = "Until this machine reaches the issuer again, only the keys that it had are accepted."
                    print(f"Cannot renew the OAuth issuer's keys: {error}. {fix}", file=sys.stderr, flush=True)
                self.failure = str(error)
            self._due, self._paused_until = time.monotonic() + KEEP_SECONDS, time.monotonic() + PAUSE_SECONDS


def _is_secure(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        return parts.scheme == "https" or (parts.scheme == "http" and is_this_machine(parts.hostname or ""))
    return False


def _metadata_urls(issuer: str) -> list[str]:
    """RFC 8414's and OpenID Connect's, in the order in which MCP clients try them."""
    parts = urlsplit(issuer)
    origin, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    urls = [f"{origin}/.well-known/{name}{path}" for name in ("oauth-authorization-server", "openid-configuration")]
    return [*urls, f"{origin}{path}/.well-known/openid-configuration"] if path else urls


def _metadata_of(issuer: str) -> Json:
    problems = []
    for url in _metadata_urls(issuer):
        try:
            metadata = _json_at(url)
        except IssuerError as error:
            problems.append(str(error))
            continue
        name, keys_url = metadata.get("issuer"), metadata.get("jwks_uri")
        if not isinstance(name, str) or name.rstrip("/") != issuer.rstrip("/"):
            problems.append(f"{url} names the issuer {name!r}")
        elif not isinstance(keys_url, str):
            problems.append(f"{url} has no jwks_uri, which an issuer of JWTs gives")
        elif not _is_secure(keys_url):
            problems.append(f"{url} has a jwks_uri without https")
        else:
            return metadata
    raise IssuerError("; ".join(problems))


def _keys_at(url: str) -> list[jwt.PyJWK]:
    with suppress(jwt.PyJWTError, AttributeError, KeyError, TypeError, ValueError):
        listed = jwt.PyJWKSet.from_dict(_json_at(url)).keys
        if keys := [key for key in listed if key.key_type in ALGORITHMS and key.public_key_use in ("sig", None)]:
            return keys
    raise IssuerError(f"{url} has no RSA, EC or Ed25519 key for signatures")


def _json_at(url: str) -> Json:
    try:
        # Plain HTTP is for loopback alone, and must not leave by way of a proxy.
        response = httpx2.get(url, timeout=FETCH_SECONDS, trust_env=urlsplit(url).scheme == "https")
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        raise IssuerError(f"{url} cannot be reached ({str(error) or type(error).__name__})") from None
    if response.status_code != 200:
        raise IssuerError(f"{url} answers with the status {response.status_code}")
    with suppress(ValueError):
        found: Any = response.json()
        if isinstance(found, dict):
            return found
    raise IssuerError(f"{url} gives no JSON object")
