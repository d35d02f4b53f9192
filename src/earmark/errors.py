"""The errors that a user can mend. Each message names the cause and the way out."""


class EarmarkError(ValueError):
    """A problem with what earmark was given, as opposed to a bug in it."""

    exit_code = 1


class InputError(EarmarkError):
    """A file or an array cannot be used."""


class UsageError(EarmarkError):
    """An option has a bad value, or does not go with the others."""

    exit_code = 2
