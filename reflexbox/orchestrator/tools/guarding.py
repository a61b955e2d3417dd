"""What the sandbox's guard is to do with a command."""

from reflexbox.toolkit import records


def guard_actions() -> tuple[dict[str, str] | None, str]:
    """What the guard is to do, or else why it is off."""
    try:
        return records.chosen_actions(), ""
    except ValueError as error:
        return None, f"[The guard is off, because the server's {records.ACTIONS_FILE} is wrong: {error}.]"
