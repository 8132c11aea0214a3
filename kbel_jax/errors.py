"""The error that users see."""


class KbelError(Exception):
    """Bad input. The message names the file, the place, the cause and the fix; commands print it and exit with 2."""
