"""The agent's models, caps and prices."""

import re

from pydantic import Field

from reflexbox.models.runs import Caps, Price, RunKind
from reflexbox.sections import Section


def _listed(input: float, output: float, cache_read: float | None = None) -> Price:
    return Price(input=input, output=output, cache_write=input * 1.25, cache_read=cache_read or input / 10)


# From Anthropic's model pages, December 2026.
PRICES = {
    "claude-fable-5-2": _listed(8, 40),
    "claude-fable-5-1": _listed(10, 50, 0.25),
    "claude-fable-5": _listed(10, 50),
    "claude-mythos-5-1": _listed(10, 50, 0.25),
    "claude-mythos-5": _listed(10, 50),
    "claude-opus-5-5": _listed(4, 20, 0.2),
    "claude-opus-5": _listed(5, 25),
    "claude-opus-4-8": _listed(5, 25),
    "claude-opus-4-7": _listed(5, 25),
    "claude-opus-4-6": _listed(5, 25),
    "claude-opus-4-5": _listed(5, 25),
    "claude-sonnet-5-6": _listed(2, 10),
    "claude-sonnet-5-5": _listed(2, 10),
    "claude-sonnet-5": _listed(2, 10),
    "claude-sonnet-4-6": _listed(3, 15),
    "claude-sonnet-4-5": _listed(3, 15),
    "claude-haiku-5-5": _listed(0.5, 2.5),  # for a long prompt; a short one costs a fifth
    "claude-haiku-4-5": _listed(1, 5),
}
CLOUD_MARKS = re.compile(r"^(arn:.*/)?([\w-]+\.)?anthropic\.|([@-]\d{8})?(-v\d+(:\d+)?)?$")
"""What Bedrock and Vertex add to a model's name."""


class AgentSettings(Section):
    """The agent. These are read by the server, which hands them to a worker with each run."""

    model: str = "claude-sonnet-5-6"
    """The model for chat and for triggered runs."""
    review_model: str = "claude-opus-5-5"
    """The model for investigations."""
    max_turns: int = Field(50, gt=0)
    """The most model calls in one run."""
    max_run_seconds: float = Field(1200, gt=0)
    """The longest that one run may take, from when a worker first picks it up."""
    max_run_usd: float = Field(5, gt=0)
    """The most that one run may spend, in US dollars."""
    app_chats: int = Field(4, ge=0)
    """How many chats one session's app may have under way. A further one fails at once."""
    app_chat_usd: float = Field(1, gt=0)
    """The most that one of an app's chats may spend, in US dollars."""
    app_daily_usd: float = Field(5, ge=0)
    """The most that one session's app may spend on chats in 24 hours, in US dollars."""
    window_tokens: int = Field(150_000, ge=2_000)
    """The size at which a conversation is continued from a summary."""
    prices: dict[str, Price] = Field(default_factory=dict)
    """US dollars per million tokens by model, as `input`, `output`, `cache_write` and `cache_read`."""
    price_factor: float = Field(1, gt=0)
    """Multiplies every price: 1.1 for a cloud's regional endpoint, or less for a discount."""
    run_lease_seconds: float = Field(15, ge=2)
    """How long a worker may be silent before its run goes to another."""

    @property
    def caps(self) -> Caps:
        return Caps(turns=self.max_turns, seconds=self.max_run_seconds, usd=self.max_run_usd)

    def model_for(self, kind: RunKind) -> str:
        return self.review_model if kind == RunKind.REVIEW else self.model

    def price(self, model: str) -> Price:
        """A model with no known price is charged as the dearest one, so that it cannot escape a cap."""
        known = PRICES | self.prices
        found = known.get(model) or known.get(CLOUD_MARKS.sub("", model))
        listed = found or max(known.values(), key=lambda price: price.output)
        return Price(**{name: usd * self.price_factor for name, usd in listed})
