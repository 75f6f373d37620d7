"""The one error that stands for a user's mistake."""


class InputError(ValueError):
    """Bad input. The message names the file, the cause and the fix; the command line exits with status 2."""
