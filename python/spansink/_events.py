"""NeMo Relay's events, in whatever form they are given, as the text that the core takes."""

import json
from collections.abc import Mapping
from typing import Any

from ._errors import InputError


def as_json(event: Any) -> str | bytes:
    """The JSON text of an event object, a mapping or text."""
    if isinstance(event, str | bytes):
        return event
    try:
        if hasattr(event, "to_json"):
            return str(event.to_json())
        return json.dumps(event, default=_plain)
    except Exception as error:  # noqa: BLE001
        raise InputError(f"the event cannot be written as JSON: {error}") from None


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
