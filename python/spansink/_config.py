"""Options, kept as Python values and validated by the core."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import ConfigError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._options import EndpointOptions, FileSinkOptions, StrPath


class OpenTelemetryConfig:
    """One destination with its projection, resource and batch options.

    The constructor makes an endpoint and `file_sink` a file. Options are spelled as in
    `plugins.toml`, and can be read and assigned as attributes. One that is wrong, misspelt or
    meant for the other kind of destination raises `ValueError` at once.
    """

    _kind: str
    _options: dict[str, Any]

    def __init__(self, endpoint: str, **options: Unpack[EndpointOptions]) -> None:
        self._become("endpoint", {"endpoint": endpoint, **options})

    @classmethod
    def file_sink(
        cls, output_directory: StrPath, **options: Unpack[FileSinkOptions]
    ) -> OpenTelemetryConfig:
        """A file under `output_directory`; by default a new one, in JSON lines."""
        config = cls.__new__(cls)
        config._become("file_sink", {"output_directory": output_directory, **options})
        return config

    def __setattr__(self, name: str, value: Any) -> None:
        self._become(self._kind, {**self._options, name: value})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        known = json.loads(_native.option_schema(self._kind))["properties"]
        if name not in known:
            raise AttributeError(f"{name} is not an option of this destination")
        if self._options.get(name) is None:
            # Kept, so that changing a default list or table in place takes effect.
            self._options[name] = known[name].get("default")
        return self._options[name]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, OpenTelemetryConfig):
            return NotImplemented
        return self._validated() == other._validated()

    def __repr__(self) -> str:
        return f"<OpenTelemetryConfig {self._validated()!r}>"

    def _become(self, kind: str, options: dict[str, Any]) -> None:
        validate(kind, options)
        vars(self).update(_kind=kind, _options=options)

    def _validated(self) -> _native.Config:
        return validate(self._kind, self._options)


def validate(kind: str, options: Mapping[str, object]) -> _native.Config:
    members = []
    for name, value in options.items():
        try:
            text = json.dumps({name: value}, default=_plain, allow_nan=False, ensure_ascii=False)
            members.append(text[1:-1].encode())
        except UnicodeError:
            raise ConfigError(f"{name} is not valid Unicode") from None
        except (TypeError, ValueError, RecursionError) as error:
            raise ConfigError(f"{name} has an unusable value: {error}") from None
    return _native.Config(kind, "{" + b",".join(members).decode() + "}")


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"no option takes {type(value).__name__}")
