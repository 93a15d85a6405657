"""How a command refuses."""


class UsageError(Exception):
    """A bad call or bad settings. The message says what to mend."""
