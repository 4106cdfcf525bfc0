"""The exceptions that rayflow raises on purpose. Each message is written for the user."""


class RayflowError(Exception):
    """Base of every error below."""


class FootageError(RayflowError):
    """The footage folder, or a file in it, can't be used."""


class SheetError(RayflowError):
    """A CSV file can't be read, or says something that can't be so."""


class ModelError(RayflowError):
    """The model can't be loaded, or doesn't go with the method."""


class StoreError(RayflowError):
    """The store is missing, damaged, or was written with other settings."""


class ServerError(RayflowError):
    """A bucket is missing, refuses access or can't be reached."""


class ClusterError(RayflowError):
    """A Ray cluster can't be reached, or refuses a request."""


class QueryError(RayflowError):
    """A question can't be answered as it was asked."""


class NotFoundError(QueryError):
    """The store has no such room, rule, change or saved answer."""


class UnknownPersonError(NotFoundError):
    """The store has never heard of this person."""


class PrivateError(RayflowError):
    """No picture of a private room is shown."""


class ConflictError(RayflowError):
    """A request doesn't fit the record as it now stands."""
