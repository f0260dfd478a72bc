"""The settings that say who may ask over HTTP."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...kit_error import KitError
from .addresses import is_this_machine

if TYPE_CHECKING:
    from .oauth import SignIn

NEEDS_TOKEN = (
    "needs a token. Set PROMPT_KIT_TOKEN, or for sign-in PROMPT_KIT_OAUTH_ISSUER and PROMPT_KIT_OAUTH_RESOURCE, "
    "or if something else guards the server, give --no-auth or set PROMPT_KIT_NO_AUTH=1."
)
_NEEDS_BOTH_URLS = (
    "Sign-in needs the issuer's URL, and the URL that clients use for this server. Give --oauth-issuer and "
    "--oauth-resource, or set PROMPT_KIT_OAUTH_ISSUER and PROMPT_KIT_OAUTH_RESOURCE."
)
_NOT_BOTH_WAYS = (
    "PROMPT_KIT_TOKEN cannot go with OAuth sign-in: it would let in a caller whom the issuer does not know. "
    "Unset it, or leave out the OAuth settings."
)


@dataclass(frozen=True)
class Access:
    token: str
    allowed_hosts: tuple[str, ...]
    no_auth: bool
    sign_in: "SignIn | None" = None

    @classmethod
    def read(
        cls,
        allowed_hosts: Sequence[str] = (),
        no_auth: bool = False,
        issuer: str = "",
        resource: str = "",
        audiences: Sequence[str] = (),
        scopes: Sequence[str] = (),
    ) -> "Access":
        """From the environment, with what the command line adds."""
        names = _names([*allowed_hosts, _variable("ALLOW_HOSTS")])
        for name in names:
            if "/" in name or "*" in name:
                raise KitError(f"{name!r} is not a host name. Allow each name by itself, as in prompts.example.com.")
        no_auth = no_auth or os.environ.get("PROMPT_KIT_NO_AUTH") == "1"
        token = _variable("TOKEN")
        issuer, resource = issuer or _variable("OAUTH_ISSUER"), resource or _variable("OAUTH_RESOURCE")
        audiences = _names(audiences or [_variable("OAUTH_AUDIENCE")])
        scopes = _names(scopes or [_variable("OAUTH_SCOPE")])
        if not (issuer or resource or audiences or scopes):
            return cls(token, names, no_auth)
        if not (issuer and resource):
            raise KitError(_NEEDS_BOTH_URLS)
        if token:
            raise KitError(_NOT_BOTH_WAYS)
        from .oauth import SignIn

        return cls(token, names, no_auth, SignIn(issuer, resource, audiences, scopes))

    @classmethod
    def from_options(cls, options: argparse.Namespace) -> "Access":
        oauth = options.oauth_issuer, options.oauth_resource, options.oauth_audience, options.oauth_scope
        return cls.read(options.allow_host, options.no_auth, *oauth)

    @property
    def may_leave_loopback(self) -> bool:
        return bool(self.token or self.sign_in or self.no_auth)

    def check_binding(self, host: str) -> None:
        if is_this_machine(host):
            return
        fixes = [] if self.may_leave_loopback else [f"Serving beyond loopback {NEEDS_TOKEN}"]
        if not self.allowed_hosts:
            fixes.append("Serving beyond loopback needs the name that clients will use: give --allow-host NAME.")
        if fixes:
            raise KitError("\n".join(fixes))


def _variable(name: str) -> str:
    return os.environ.get(f"PROMPT_KIT_{name}", "").strip()


def _names(lists: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(lists).replace(",", " ").split())
