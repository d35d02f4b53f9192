"""The errors that a user can mend. Each message names the cause and the way out."""

_LONGEST = 800  # characters. A message may quote a whole cell or line of a damaged file.


class EarmarkError(ValueError):
    """A problem with what earmark was given, as opposed to a bug in it."""

    exit_code = 1

    def __str__(self) -> str:
        text = super().__str__()
        return text if len(text) <= _LONGEST else f"{text[:500]} [...] {text[-200:]}"


class InputError(EarmarkError):
    """A file or an array cannot be used."""


class UsageError(EarmarkError):
    """An option has a bad value, or does not go with the others."""

    exit_code = 2
