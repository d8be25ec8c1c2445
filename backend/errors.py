"""The failure that users are meant to read."""


class UserError(Exception):
    """A problem that the user can fix. The message is one line, with the cause and then the remedy."""
