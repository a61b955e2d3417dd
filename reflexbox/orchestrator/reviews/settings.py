from pydantic import Field

from reflexbox.sections import Section


class ReviewSettings(Section):
    """Code reviews."""

    questions_at_once: int = Field(10, ge=1)
    """How many files one review asks about, or screens, at once."""
    investigations_at_once: int = Field(5, ge=1)
    """How many investigations, or fixes, one review runs at once. With --shell each has up to two sandboxes."""
    review_test_seconds: float = Field(600, gt=0)
    """How long the project's tests may take when a fix is checked."""
