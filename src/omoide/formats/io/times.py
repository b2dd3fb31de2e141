"""Parsing the timestamps in files."""

from datetime import UTC, datetime


def parse_time(text: str) -> datetime | None:
    """Parse an ISO 8601 time into UTC, which is assumed without a zone. Return None if invalid."""
    try:
        time = datetime.fromisoformat(text.strip())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
