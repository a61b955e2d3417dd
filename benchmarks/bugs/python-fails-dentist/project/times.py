from datetime import UTC, datetime


def parse(text):
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise ValueError("an offset is required")
    return moment.replace(tzinfo=UTC)
