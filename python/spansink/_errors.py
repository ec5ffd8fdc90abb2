"""One exception for each kind of failure, each also the built-in one that callers expect."""


class Error(Exception):
    """The base of spansink's exceptions."""


class ConfigError(Error, ValueError):
    """An option is wrong or does not apply."""


class InputError(Error, ValueError):
    """A request, event or trace file is malformed or past a limit."""


class IoError(Error, OSError):
    """A file or endpoint could not be used."""


class LockedError(IoError):
    """Another writer holds the file."""


class LostError(Error, RuntimeError):
    """Spans were accepted but not delivered."""


class ClosedError(Error, RuntimeError):
    """The sink was already shut down."""
