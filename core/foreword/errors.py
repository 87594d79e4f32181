"""Exception classes whose one-line messages are suitable for display to the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class ForewordError(Exception):
    """Base class of the errors that the user can resolve."""


class SourceError(ForewordError):
    """A source text is missing or unreadable."""


class CorruptZipError(SourceError):
    """A ZIP archive failed its integrity checks."""


class DownloadError(ForewordError):
    """A download failed."""


class ProxyError(DownloadError):
    """A proxy refused the request, so a retry cannot succeed."""


class ModelError(ForewordError):
    """An n-gram model is missing, corrupt or incompatible."""


class NeuralModelError(ForewordError):
    """The neural model is missing or corrupt, or inference failed."""


class NeuralModelFilesError(NeuralModelError):
    """The neural model's files must be installed or reinstalled."""


class UserDictionaryError(ForewordError):
    """The user dictionary database is unusable, or an entry is invalid."""


def format_error_cause(error: BaseException) -> str:
    """Return the message of `error` without its errno, or its class name if it has no message."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


@contextmanager
def wrap_os_error(action: str, error_class: type[ForewordError] = ForewordError) -> Iterator[None]:
    """Re-raise an OSError as `error_class`, with the message "Cannot <action>: <cause>."."""
    try:
        yield
    except OSError as error:
        raise error_class(f"Cannot {action}: {format_error_cause(error)}.") from error
