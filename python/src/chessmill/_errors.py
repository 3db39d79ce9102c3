class Error(Exception):
    """A command failed, or a file cannot be used. The message gives the cause and the remedy."""


class UsageError(Error):
    """A command was given wrong flags or settings."""
