"""Sign-in: a verifier of JWTs for the SDK, and the issuer's keys that it checks them with."""

import asyncio
import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
import jwt
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from pydantic import AnyHttpUrl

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
CLOCK_SECONDS = 60
"""How far the issuer's clock may run ahead. The SDK checks the expiry again, with no such allowance."""

SETTING = "--oauth-issuer or PROMPT_KIT_OAUTH_ISSUER"


class IssuerError(KitError):
    """The issuer did not give what was asked of it. That says nothing about a token."""


class SignIn:
    def __init__(self, issuer: str, resource: str, audiences: Sequence[str], scopes: Sequence[str]) -> None:
        _check_url(issuer, SETTING, "https://login.example.com")
        _check_url(resource, "--oauth-resource or PROMPT_KIT_OAUTH_RESOURCE", "https://prompts.example.com/mcp")
        self._scopes = {scope: _name_in_tokens(scope) for scope in scopes}
        self._issuer, self._resource = Issuer(issuer), resource
        # From strings, since a URL object would gain a final slash. The audience is checked here, not by the SDK.
        self.settings = AuthSettings.model_validate(
            {"issuer_url": self._issuer.name, "resource_server_url": resource, "validate_token_resource": False}
            | dict.fromkeys(["required_scopes", "scopes_supported"], list(self._scopes) or None)
        )
        spellings = {each.removesuffix("/") for each in (resource, str(self.settings.resource_server_url))}
        self._audiences = list(audiences) or [*spellings, *(f"{each}/" for each in spellings)]
        self._wanted = " or ".join(map(repr, audiences or [resource]))
        self._logged: str | None = None

    async def verify_token(self, token: str) -> AccessToken | None:
        """None for a bad token. An `IssuerError` where only the issuer could tell."""
        try:
            header = jwt.get_unverified_header(token)
            if not any(header.get("alg") in each for each in ALGORITHMS.values()):
                return None
            await self._issuer.renew_if_old()
            if not (claims := self._claims(token, header)):
                await self._issuer.renew()  # It may have a new key.
                claims = self._claims(token, header)
        except (jwt.PyJWTError, RecursionError):
            return None
        if claims:
            return self._access_token(token, claims)
        if self._issuer.failure and not (header.get("kid") and self._issuer.keys_for(header)):
            raise IssuerError(self._issuer.failure)
        return None

    def _claims(self, token: str, header: Json) -> Json | None:
        """None if no key at hand signed it."""
        for key in self._issuer.keys_for(header):
            try:
                return jwt.decode(
                    token,
                    key.key,
                    [header["alg"]],
                    options={"require": ["exp", "iss", "aud"]},
                    audience=self._audiences,
                    issuer=[self._issuer.name],
                    leeway=CLOCK_SECONDS,
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
                continue
            except (jwt.InvalidAudienceError, jwt.InvalidIssuerError, jwt.MissingRequiredClaimError):
                self._log_mismatch(jwt.decode(token, options={"verify_signature": False}))
                raise
        return None

    def _log_mismatch(self, claims: Json) -> None:
        """The issuer did sign it, so one side is likely set up wrong, and a client is told only 401."""
        has = ", ".join(f"{name}={claims.get(name)!r}" for name in ("iss", "aud"))
        lacks = "" if claims.get("exp") else ", and no exp"
        needs = f"iss={self._issuer.name!r}, aud={self._wanted} and an exp"
        if (line := f"Refused a token with {has}{lacks}. This server needs {needs}.") != self._logged:
            self._logged = line
            print(line, file=sys.stderr, flush=True)

    def _access_token(self, token: str, claims: Json) -> AccessToken:
        # RFC 9068's names come first, then those that issuers use in their place.
        client = next(filter(None, map(claims.get, ("client_id", "azp", "cid", "appid"))), "")
        scopes = [*_words(claims.get("scope")), *_words(claims.get("scp"))]
        scopes += [full for full, short in self._scopes.items() if short in scopes]
        return AccessToken(
            token=token,
            client_id=str(client),
            scopes=list(dict.fromkeys(scopes)),
            expires_at=int(claims["exp"]),
            resource=self._resource,
            subject=claims.get("sub"),
            claims=claims,
        )


def _words(claim: object) -> list[str]:
    return list(map(str, claim)) if isinstance(claim, list) else str(claim or "").split()


def _name_in_tokens(scope: str) -> str:
    """Entra ID is asked for api://APP/prompts.read, and writes prompts.read. The audience then says whose it is."""
    name = scope.rpartition("/")[2] if re.match(r"\w+://[^/]+/", scope) else scope
    if name == ".default" or not re.fullmatch(r"[!#-\[\]-~]+", scope):  # The characters of RFC 6749.
        raise KitError(
            f"No token holds the scope {scope!r}. Give --oauth-scope or PROMPT_KIT_OAUTH_SCOPE a name "
            "such as prompts.read or api://APP/prompts.read."
        )
    return name


def _check_url(url: str, setting: str, example: str) -> None:
    with suppress(ValueError):
        if AnyHttpUrl(url) and urlsplit(url).hostname and not set(url) & set('?#" '):
            return
    raise KitError(f"{url!r} does not fit {setting}. Give a URL with no query or fragment, such as {example}.")


class Issuer:
    """Its keys, kept current. PyJWT's client forgets those that expire, so an outage would lock everyone out."""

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
