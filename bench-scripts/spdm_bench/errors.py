"""Errors that reach the user as a message and an exit status, never as a traceback."""


class BenchError(Exception):
    """A build or a measurement failed."""

    exit_status = 1


class InputError(BenchError):
    """The user asked for something that cannot be done."""

    exit_status = 2
