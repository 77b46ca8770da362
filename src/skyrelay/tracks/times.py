"""Times that users give."""

from datetime import UTC, datetime

from skyrelay.problems import InputError


def utc(moment: datetime | str) -> datetime:
    """A datetime or ISO 8601 text, in UTC. A time without a zone is UTC already."""
    if isinstance(moment, str):
        try:
            moment = datetime.fromisoformat(moment)
        except ValueError:
            remedy = "write it as 2018-05-01 or 2018-05-01T08:00"
            raise InputError(f"{moment!r} is not a time: {remedy}.") from None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
