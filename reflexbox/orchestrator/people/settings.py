import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from reflexbox.orchestrator.settings import Names
from reflexbox.sections import Section


def _check_rules(rules: list[str]) -> list[str]:
    for rule in rules:
        if not re.fullmatch(r"\*|group:.+|[^@*\s]*@[^@*\s]+", rule):
            raise ValueError(f"{rule} is none of name@example.com, @example.com, group:NAME and *")
    return rules


Rules = Annotated[Names, AfterValidator(_check_rules)]


class SignInSettings(Section):
    """Signing in."""

    sign_in_days: float = Field(30, gt=0)
    """How long a browser, or a terminal that it approved, stays signed in."""
    oidc_issuer: str | None = Field(None, pattern=r"^https?://\S+$")
    """The OpenID Connect provider's issuer URL. It turns single sign-on on."""
    oidc_client_id: str | None = None
    """The client id that the provider gave Reflexbox."""
    oidc_client_secret: SecretStr | None = None
    """The client's secret. A public client has none."""
    oidc_allow: Rules = []
    """Who may join, beside the users that were added: `name@example.com`, `@example.com`, `group:NAME` or `*`."""
    oidc_admins: Rules = []
    """Who is an administrator, in the same form. When it is set, it decides the role at every sign-in."""
    oidc_scopes: str = "openid email profile"
    """The scopes to ask for. Some providers need `groups` too."""
    oidc_groups_claim: str = "groups"
    """The claim that lists a person's groups."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("oidc_issuer and oidc_client_id go together")
        return self
