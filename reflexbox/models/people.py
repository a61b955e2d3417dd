"""Users, their tokens, and what they share."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from reflexbox.models.sessions import Input, Text

Role = Literal["admin", "member"]
Shared = Literal["view", "control"]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


def _check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.@+'-]*", name):
        raise ValueError("a name starts with a letter or a digit, has no space, and may also have . _ @ + ' -")
    return name


UserName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_check_name)]


class NewUser(Input):
    name: UserName
    """Letters, digits and `._@+'-`. Whoever signs in with this as their verified email address becomes this user."""
    role: Role = "member"


class UserChange(Input):
    role: Role | None = None
    disabled: bool | None = None


class User(BaseModel):
    id: str
    name: str
    role: Role
    disabled: bool
    single_sign_on: bool
    """Whether the user has signed in through the identity provider."""


class NewToken(Input):
    name: Text = Field(min_length=1, max_length=100)
    days: float | None = Field(None, gt=0, le=3650)
    """How long it lasts. It never outlasts the token with which its own user asked for it."""
    digest: Digest | None = None
    """The SHA-256 of a token that `reflexbox login` made up. The secret itself then never passes the browser."""


class Token(BaseModel):
    id: str
    name: str
    created_at: float
    expires_at: float | None
    used_at: float | None
    """To within ten minutes."""


class Secret(BaseModel):
    """Shown once: the server keeps only its hash."""

    id: str
    name: str
    token: str | None
    expires_at: float | None = None


class Me(User):
    token: Token | None
    """The one that this request came with. The server's own token has no record."""


class NewShare(Input):
    access: Shared = "view"


class Share(BaseModel):
    user: str
    access: Shared
