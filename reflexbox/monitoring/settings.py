from typing import Literal

from reflexbox.sections import Section


class LogSettings(Section):
    """The log of the server and the workers."""

    log_format: Literal["text", "json"] = "text"
    """`json` writes one object a line."""
    log_level: Literal["debug", "info", "warning", "error"] = "warning"
    """`info` adds a line for each request, each run and each audited action."""
