class Error(Exception):
    """A dataset, checkpoint or run cannot be used. The message gives the cause and the remedy."""


class UsageError(Error):
    """A command was given wrong flags or settings."""
