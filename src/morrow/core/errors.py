"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad data, spec or option. The message names the cause and the mend."""
