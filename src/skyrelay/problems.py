"""The exceptions that are the user's to fix."""


class InputError(ValueError):
    """A mistake in the input. The message names the file, the cause and the remedy."""


class DivergenceError(FloatingPointError):
    """Training met a number that is not finite. The message says where it came from."""
