"""Times as files write them."""

from datetime import UTC, datetime


def parse_time(text: str) -> datetime | None:
    """An ISO 8601 time in UTC, which is also assumed where it has no zone; None if it is none."""
    try:
        time = datetime.fromisoformat(text.strip())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
