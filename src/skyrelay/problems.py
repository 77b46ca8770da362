"""The one exception that is the user's to fix."""


class InputError(ValueError):
    """A mistake in the input. The message names the file, the cause and the remedy."""
