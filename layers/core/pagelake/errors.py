"""Errors meant for users: the message names the cause and the way forward."""


class PagelakeError(Exception):
    """The work could not be done. The command line prints the message and exits with `exit_code`."""

    exit_code = 1


class UsageError(PagelakeError):
    """The call or an input file is wrong, and repeating it will not help."""

    exit_code = 2


class ConfigError(UsageError):
    """The configuration is wrong. One problem a line, each with its file and place."""


class MissingObjectError(PagelakeError):
    """The object store has nothing under this key."""
