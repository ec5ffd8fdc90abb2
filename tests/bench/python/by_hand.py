"""The peer of `read`: `json.loads`, and the decoding that a harness would write for itself."""

import base64
import json
from pathlib import Path
from typing import Any


def value(wrapped: dict[str, Any]) -> Any:
    for kind, inner in wrapped.items():
        if kind == "stringValue" or kind == "boolValue":
            return inner
        if kind == "intValue":
            return int(inner)
        if kind == "doubleValue":
            return float(inner)
        if kind == "arrayValue":
            return [value(item) for item in inner.get("values", ())]
        if kind == "kvlistValue":
            return attributes(inner.get("values", ()))
        return base64.b64decode(inner)
    return None


def attributes(pairs: Any) -> dict[str, Any]:
    return {pair["key"]: value(pair["value"]) for pair in pairs}


def read(path: Path) -> list[dict[str, Any]]:
    spans = []
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            for resource in json.loads(line)["resourceSpans"]:
                for scope in resource["scopeSpans"]:
                    for span in scope["spans"]:
                        span["attributes"] = attributes(span.get("attributes", ()))
                        for event in span.get("events", ()):
                            event["attributes"] = attributes(event.get("attributes", ()))
                        spans.append(span)
    return spans
