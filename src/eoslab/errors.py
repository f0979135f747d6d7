"""The one exception that users are meant to see."""


class EoslabError(Exception):
    """A fault that the user can mend. Its message is shown without a traceback."""
