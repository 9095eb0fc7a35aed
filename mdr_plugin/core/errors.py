"""Faults that a user can mend. Each message says where, what was found, and what to do."""


class MdrError(Exception):
    """Shown as a message with no traceback."""

    exit_status = 1


class InputError(MdrError, ValueError):
    """The data cannot be read or analysed as given."""


class UsageError(MdrError, ValueError):
    """An option is unknown, out of range, or at odds with another."""

    exit_status = 2


class PluginError(MdrError):
    """A plugin broke its contract. The message names it."""
