"""The text of a user's file."""

from math import inf

from charset_normalizer import from_bytes

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decoded(content: bytes) -> str:
    """By its byte order mark, or else in the first encoding that fits."""
    # With no sample to judge as prose: by that measure, rows of numbers in UTF-8 can be Korean.
    fitting = from_bytes(content, steps=1, chunk_size=1, threshold=inf, cp_isolation=ENCODINGS)
    return str(fitting.best() or "")
