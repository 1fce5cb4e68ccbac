"""For tests of what counts from the start of a day or a year, which may come while they run."""

from datetime import datetime, timezone


def zone_at_noon():
    """The name of a time zone in which it is now between 12:00 and 13:00."""
    return f"Etc/GMT{datetime.now(timezone.utc).hour - 12:+}"
