"""The OpenID Connect code flow, with PKCE, state and nonce. Authlib speaks the protocol and checks the ID token.

All three values are derived from one secret in the browser's cookie, so any orchestrator can finish what another
began, and a stranger who begins a sign-in stores nothing here.
"""

import hmac
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from pydantic import SecretStr

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.people.settings import SignInSettings
from reflexbox.orchestrator.people.users import Identity

PROVIDER_SECONDS = 10
KEPT_SECONDS = 300


def _derive(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, httpx2.HTTPError, ValueError, RuntimeError) as error:
        raise Problem(Code.UNAVAILABLE, f"The identity provider failed: {error!r}") from error


@lru_cache(1)
def _client(issuer: str, client_id: str | None, secret: SecretStr | None, scopes: str, period: float) -> Any:
    """It keeps the provider's addresses and keys for one `period`, so a stranger cannot make us fetch them often."""
    options = {"scope": scopes, "code_challenge_method": "S256", "timeout": PROVIDER_SECONDS}
    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret and secret.get_secret_value(),
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs=options | {"verify": httpx2.create_ssl_context()},
    )


class Provider:
    def __init__(self, settings: SignInSettings, callback: str) -> None:
        self._settings, self._callback = settings, callback
        client = (settings.oidc_issuer, settings.oidc_client_id, settings.oidc_client_secret, settings.oidc_scopes)
        self._app = _client(*client, time.monotonic() // KEPT_SECONDS)

    async def begin(self, secret: str) -> str:
        """Where to send the browser."""
        values = {name: _derive(secret, name) for name in ("state", "nonce", "code_verifier")}
        with _talking():
            return str((await self._app.create_authorization_url(self._callback, **values))["url"])

    async def finish(self, secret: str, state: str, code: str) -> Identity:
        if not (secret and hmac.compare_digest(state.encode(), _derive(secret, "state").encode())):
            raise Problem(Code.INVALID, "This browser did not begin that sign-in.")
        with _talking():
            verifier = _derive(secret, "code_verifier")
            token = await self._app.fetch_access_token(self._callback, code=code, code_verifier=verifier)
            if not (claims := await self._app.parse_id_token(token, _derive(secret, "nonce"))):
                raise ValueError("it sent no ID token; the scopes must include openid")
            more: dict[str, object] = {}
            if "userinfo_endpoint" in self._app.server_metadata:  # some providers give email and groups only there
                more = await self._app.userinfo(token=token | {"userinfo": claims})
        return Identity.read({**more, **claims}, self._settings.oidc_groups_claim)
