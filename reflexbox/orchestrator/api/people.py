"""Users and their tokens."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from reflexbox.errors import Code, Problem
from reflexbox.models.people import Me, NewToken, NewUser, Secret, Token, User, UserChange
from reflexbox.models.sessions import Text
from reflexbox.orchestrator.api.access import Admin, Person, TheServices
from reflexbox.orchestrator.people.users import describe
from reflexbox.orchestrator.store.tables import UserRow

router = APIRouter(tags=["people"])


class AddedUser(BaseModel):
    name: str
    token: str | None


async def _whose(services: TheServices, caller: Person, user: Text | None = None) -> UserRow:
    if user and user.lower() != caller.name.lower() and not caller.admin:
        raise Problem(Code.DENIED, "Only an administrator may handle another user's tokens.")
    return services.people.users.get(user or caller.name)


Whose = Annotated[UserRow, Depends(_whose)]


@router.get("/me")
async def get_me(services: TheServices, caller: Person) -> Me:
    people = services.people
    token = next((each for each in people.tokens.listed(caller.user_id) if each.id == caller.token_id), None)
    return Me(**dict(describe(people.users.get(caller.name))), token=token)


@router.get("/users")
async def list_users(services: TheServices, caller: Person) -> list[User]:
    """Everyone may see who there is to share with. An administrator sees the disabled too."""
    return [describe(row) for row in services.people.users.listed() if caller.admin or not row.disabled]


@router.post("/users", status_code=201)
async def add_user(services: TheServices, caller: Admin, wanted: NewUser, token: bool = True) -> AddedUser:
    """With a first token, unless `token=false`: someone who will use single sign-on needs none."""
    user = services.people.users.add(caller.user_id, wanted)
    first = services.people.tokens.create(caller, user, NewToken(name="First token")).token if token else None
    return AddedUser(name=user.name, token=first)


@router.patch("/users/{name}")
async def change_user(services: TheServices, caller: Admin, name: Text, change: UserChange) -> User:
    """Disabling revokes the user's tokens, ends their streams, runs and watches, and keeps their sessions."""
    return describe(await services.people.change(caller, name, change))


@router.get("/tokens")
async def list_tokens(services: TheServices, user: Whose) -> list[Token]:
    """Newest first."""
    return services.people.tokens.listed(user.id)


@router.post("/tokens", status_code=201)
async def create_token(services: TheServices, caller: Person, user: Whose, wanted: NewToken) -> Secret:
    return services.people.tokens.create(caller, user, wanted)


@router.delete("/tokens/{token_id}", status_code=204)
async def revoke_token(services: TheServices, caller: Person, token_id: Text) -> None:
    """The streams and WebSockets that were opened with it end too."""
    services.people.tokens.revoke(caller, token_id)
    await services.people.permits.check()
