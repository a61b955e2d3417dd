"""The places that serve Claude. Each cloud's client finds its own region and credentials, in that cloud's usual way."""

from collections.abc import Callable
from typing import Any, NamedTuple

import anthropic
import httpx2

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import ModelAccess

Client = (
    anthropic.AsyncAnthropic
    | anthropic.AsyncAnthropicBedrock
    | anthropic.AsyncAnthropicBedrockMantle
    | anthropic.AsyncAnthropicVertex
)

NO_KEY = (
    "The agent needs a key: set ANTHROPIC_API_KEY and run the command again (with compose, put it in .env "
    "and run `docker compose up` again). Claude Code subscribers need none: use Reflexbox over MCP, with "
    "`claude mcp add reflexbox -- reflexbox --mcp --tools core`."
)
DATES = {"claude-haiku-4-5": "20251001", "claude-sonnet-4-5": "20250929", "claude-opus-4-5": "20251101"}
"""The models whose names on Vertex and on Bedrock's runtime endpoint have a date."""


class Provider(NamedTuple):
    title: str
    credentials: str
    address: str
    """With `credentials`, what an error tells a person to check."""
    model_id: Callable[[str], str]
    connect: Callable[..., Client]


def _anthropic(access: ModelAccess, **options: Any) -> Client:
    key, base_url = access.key, access.base_url
    if not key:
        raise Problem(Code.UNAUTHORIZED, NO_KEY)
    if not (key.isascii() and key.isprintable()):
        raise Problem(Code.UNAUTHORIZED, "ANTHROPIC_API_KEY holds characters that no key has. Copy it again.")
    try:
        httpx2.URL(base_url)
    except httpx2.InvalidURL as error:
        raise Problem(Code.INVALID, f"ANTHROPIC_BASE_URL is not a URL: {error}") from None
    if not (access.workspace.isascii() and access.workspace.isprintable()):
        raise Problem(Code.INVALID, "ANTHROPIC_WORKSPACE_ID holds characters that no id has. Copy it again.")
    headers = {"anthropic-workspace-id": access.workspace} if access.workspace else {}
    return anthropic.AsyncAnthropic(api_key=key, base_url=base_url, default_headers=headers, **options)


def _inference_profile(name: str) -> str:
    """The runtime endpoint serves current models only through one. Any other than the global one is named outright."""
    if not name.startswith("claude-"):
        return name
    return f"global.anthropic.{name}" + (f"-{DATES[name]}-v1:0" if name in DATES else "")


PROVIDERS = {
    "anthropic": Provider("The Claude API", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", str, _anthropic),
    "bedrock": Provider(
        "Amazon Bedrock",
        "the worker's AWS credentials",
        "AWS_REGION",
        lambda name: f"anthropic.{name}" if name.startswith("claude-") else name,
        lambda *_, **options: anthropic.AsyncAnthropicBedrockMantle(**options),
    ),
    "bedrock-runtime": Provider(
        "Amazon Bedrock",
        "the worker's AWS credentials",
        "AWS_REGION",
        _inference_profile,
        lambda *_, **options: anthropic.AsyncAnthropicBedrock(**options),
    ),
    "vertex": Provider(
        "Vertex AI",
        "the worker's Google credentials",
        "CLOUD_ML_REGION",
        lambda name: f"{name}@{DATES[name]}" if name in DATES else name,
        lambda *_, **options: anthropic.AsyncAnthropicVertex(**options),
    ),
}
