"""What a user can say about files that do not say it themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from zoneinfo import available_timezones

from skyrelay.problems import InputError

ALTITUDE_UNITS = ("ft", "m", "fl", "km")
DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True)
class Options:
    """A file that states its own unit or zone keeps it, so options are safe on a mix of files."""

    altitude_unit: str | None = None
    date_order: str | None = None
    timezone: str | None = None  # of times that carry none; an IANA name
    columns: Mapping[str, str] = field(default_factory=dict)  # our name -> the file's heading

    def __post_init__(self) -> None:
        for value, choices in (self.altitude_unit, ALTITUDE_UNITS), (self.date_order, DATE_ORDERS):
            if value not in (None, *choices):
                raise InputError(f"Unknown choice {value!r}: give one of {', '.join(choices)}.")
        if self.timezone and self.timezone not in available_timezones():
            raise InputError(f"Unknown time zone {self.timezone!r}: give one like Europe/Paris.")
