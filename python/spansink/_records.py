"""Plain values that the sink and the reader give."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._native import Span


@dataclass(slots=True)
class DestinationStats:
    """One destination's counts. Spans neither delivered nor lost are still on their way."""

    destination: str
    accepted: int
    delivered: int
    lost: int
    first_cause: str | None


@dataclass(slots=True)
class Event:
    """Something that happened during a span."""

    name: str
    time_unix_nano: int
    attributes: dict[str, Any]


@dataclass(slots=True)
class Link:
    """A reference to another span."""

    trace_id: str
    span_id: str
    trace_state: str
    attributes: dict[str, Any]


@dataclass(slots=True)
class Scope:
    """The library that made a span."""

    name: str
    version: str
    attributes: dict[str, Any]


@dataclass(slots=True)
class Usage:
    """Token counts. One that was not reported is 0, and cached tokens are part of the input."""

    input_tokens: int
    output_tokens: int
    total_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int


@dataclass(slots=True)
class ToolCall:
    """One call of a tool. Arguments and results that were JSON text are parsed."""

    span: Span
    span_id: str
    name: str
    call_id: str | None
    arguments: Any
    result: Any
    error: str | None


@dataclass(slots=True)
class LlmCall:
    """One call of a language model."""

    span: Span
    span_id: str
    model: str | None
    usage: Usage
    error: str | None


@dataclass(slots=True)
class Problem:
    """One reason why the evidence is not complete. `str` gives it with its place."""

    kind: str
    message: str
    path: Path
    line: int | None
    offset: int
    trace_id: str | None
    span_id: str | None
    _sentence: str = field(repr=False)

    def __str__(self) -> str:
        return self._sentence
