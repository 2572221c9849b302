"""The exceptions that Topolens raises on purpose. Each message is written for the user."""


class TopolensError(Exception):
    """Root of the tree."""


class InvalidInputError(TopolensError, ValueError):
    """A file, parameter, query or set of labels cannot be used."""


class LimitError(InvalidInputError):
    """The input is past a stated limit."""


class NotFoundError(TopolensError):
    """No dataset, image, model or job has that name."""


class ConflictError(TopolensError):
    """The request does not fit the current state, such as classifying before any training."""


class BusyError(TopolensError):
    """Too much work is waiting; the same request can succeed later."""


class UnavailableError(TopolensError):
    """Something Topolens depends on is out of reach: the database, the weights or a worker."""
