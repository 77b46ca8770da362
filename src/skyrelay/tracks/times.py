"""Times that users give."""

import re
from datetime import UTC, datetime, timedelta

from skyrelay.problems import InputError

FIRST_YEAR, LAST_YEAR = 1900, 2200
_UNIT_S = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
}


def utc(moment: datetime | str) -> datetime:
    """A datetime or ISO 8601 text, in UTC. A time without a zone is UTC already."""
    if isinstance(moment, str):
        try:
            moment = datetime.fromisoformat(moment)
        except ValueError:
            remedy = "write it as 2018-05-01 or 2018-05-01T08:00"
            raise InputError(f"{moment!r} is not a time: {remedy}.") from None
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise InputError(f"{moment.isoformat()} is not between {FIRST_YEAR} and {LAST_YEAR}.")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def seconds(span: timedelta | str) -> float:
    """The length of a timedelta, or of text such as 90s, 10min or 1.5h."""
    if isinstance(span, timedelta):
        length_s = span.total_seconds()
    else:
        match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*", str(span).lower())
        length_s = float(match[1]) * _UNIT_S.get(match[2], 0) if match else 0
    if length_s <= 0:
        raise InputError(f"{str(span)!r} is not a length of time: write it as 90s, 10min or 2h.")
    return length_s
