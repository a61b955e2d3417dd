"""Small apps to try Reflexbox on. Each is a folder, listed in catalog.toml."""

from pathlib import Path

from pydantic import BaseModel

from reflexbox.models.sessions import Grant
from reflexbox.settings import read_toml

FOLDER = Path(__file__).parent


class Example(BaseModel):
    description: str
    entry: str
    grants: list[Grant]
    question: str
    """Something worth asking the agent about it."""


def catalog() -> dict[str, Example]:
    return {name: Example(**facts) for name, facts in read_toml(FOLDER / "catalog.toml").items()}
