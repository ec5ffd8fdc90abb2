"""Trace files read back, whole or as a stream."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InputError
from ._native import Span
from ._records import LlmCall, Problem, ToolCall, Usage

if TYPE_CHECKING:
    from ._options import StrPath


def read(path: StrPath | Iterable[StrPath], *more: StrPath) -> Run:
    """Reads trace files or directories of them. It takes no lock, so writers may still be open."""
    return Run(_native.Run(_paths(path, more)))


def iter_spans(path: StrPath | Iterable[StrPath], *more: StrPath) -> SpanIterator:
    """The spans of trace files or directories in file order, in flat memory."""
    return SpanIterator(_native.Records(_paths(path, more)))


def _paths(first: StrPath | Iterable[StrPath], more: Iterable[StrPath]) -> list[str]:
    several = [first] if isinstance(first, str | bytes | os.PathLike) else first
    paths = [os.fspath(each) for each in (*several, *more)]
    if not paths:
        raise InputError("expected at least one path to read")
    return paths


class _Spans:
    """What a run and each of its traces can be searched by."""

    def __init__(self, run: _native.Run, everything: list[Span], trace: int | None) -> None:
        self._run = run
        self._everything = everything
        self._trace = trace

    def find(
        self,
        name: str | None = None,
        *,
        attributes: Mapping[str, Any] | None = None,
        error: bool | None = None,
    ) -> list[Span]:
        """The spans that meet every condition given. An attribute of `None` matches any value."""
        return self._at(self._run.find(self._trace, name, attributes, error))

    def _at(self, indexes: list[int]) -> list[Span]:
        return [self._everything[index] for index in indexes]


class Run(_Spans):
    """The spans and traces of some files, and what is wrong with them."""

    #: Every span, in the order of the files.
    spans: list[Span]
    #: Why the evidence is not complete.
    problems: list[Problem]
    #: How many records of logs, metrics or profiles were passed over.
    skipped_records: int
    #: The files in a directory that were not trace files.
    skipped_files: list[Path]

    def __init__(self, run: _native.Run) -> None:
        super().__init__(run, run.spans(), None)
        self.spans = self._everything.copy()
        self.problems = [_problem(*described) for described in run.problems_json()]
        self.skipped_records, self.skipped_files = run.skipped()

    @property
    def complete(self) -> bool:
        """Whether there are no problems."""
        return not self.problems

    @cached_property
    def traces(self) -> list[Trace]:
        """The traces by start time."""
        return [Trace(self._run, self._everything, at) for at in range(self._run.trace_count())]

    def __repr__(self) -> str:
        spans, traces, problems = len(self.spans), self._run.trace_count(), len(self.problems)
        return f"<Run {spans=} {traces=} {problems=}>"


class Trace(_Spans):
    """The spans that share a trace id."""

    trace_id: str
    #: The spans that have no parent here, by start time.
    roots: list[Span]
    #: Every span, each before its children; siblings by start time.
    spans: list[Span]
    start_time_unix_nano: int
    end_time_unix_nano: int
    _trace: int

    def __init__(self, run: _native.Run, everything: list[Span], trace: int) -> None:
        super().__init__(run, everything, trace)
        self.trace_id, roots, spans, start, end = run.trace(trace)
        self.start_time_unix_nano, self.end_time_unix_nano = start, end
        self.roots, self.spans = self._at(roots), self._at(spans)

    @cached_property
    def tool_calls(self) -> list[ToolCall]:
        """The tool calls, in the order in which they began."""
        return [ToolCall(**self._with_span(call)) for call in self._summary["tool_calls"]]

    @cached_property
    def llm_calls(self) -> list[LlmCall]:
        """The LLM calls, in the order in which they began."""
        calls = map(self._with_span, self._summary["llm_calls"])
        return [LlmCall(**{**call, "usage": Usage(**call["usage"])}) for call in calls]

    @property
    def errors(self) -> list[Span]:
        """The spans that failed, by start time."""
        return self._at(self._summary["errors"])

    @property
    def usage(self) -> Usage:
        """The tokens. A span that reports the totals of spans below it adds nothing to them."""
        return Usage(**self._summary["usage"])

    @cached_property
    def _summary(self) -> Any:
        return json.loads(self._run.summary_json(self._trace))

    def _with_span(self, call: dict[str, Any]) -> dict[str, Any]:
        return {**call, "span": self._everything[call["span"]]}

    def __repr__(self) -> str:
        return f"<Trace {self.trace_id} spans={len(self.spans)}>"


class SpanIterator(Iterator[Span]):
    """Spans as they are read. They have no `parent`, `children` or `depth`."""

    def __init__(self, records: _native.Records) -> None:
        #: The torn tails and damaged records met so far. Other problems take a whole `Run`.
        self.problems: list[Problem] = []
        self._spans = _spans_of(records, self.problems)

    def __next__(self) -> Span:
        return next(self._spans)


def _spans_of(records: _native.Records, problems: list[Problem]) -> Iterator[Span]:
    for step in records:
        if isinstance(step, list):
            yield from step
        else:
            problems.append(_problem(*step))


def _problem(text: str, sentence: str) -> Problem:
    fields = json.loads(text)
    return Problem(**{**fields, "path": Path(fields["path"])}, _sentence=sentence)
