"""The errors that bad input raises."""


class InvalidInput(ValueError):
    """An option, file or array that cannot be used. The message names the cause."""


class IllegalMove(InvalidInput):
    """A move or action that the rules do not allow in this position."""
