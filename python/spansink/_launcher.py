"""Imported by the `opentelemetry-instrument` command, before it starts the program.

A distribution defaults every exporter to a collector on localhost, and gives up on the whole
set-up if that exporter is not installed. Whoever names only a spansink destination means neither,
and has no use for the SDK's limit of 128 attributes, events and links, which spares collectors.
"""

import os
import sys

from ._environment import names_a_destination


def _names_a_collector() -> bool:
    variables = (name for name, value in os.environ.items() if value)
    return any(name.startswith("OTEL_EXPORTER_OTLP_") for name in variables) or any(
        argument.startswith("--exporter_otlp_") for argument in sys.argv
    )


if names_a_destination() and not _names_a_collector():
    for signal in ("TRACES", "METRICS", "LOGS"):
        os.environ.setdefault(f"OTEL_{signal}_EXPORTER", "none")
    if os.environ["OTEL_TRACES_EXPORTER"] in ("none", "spansink"):
        for part in ("ATTRIBUTE", "SPAN_EVENT", "SPAN_LINK"):
            os.environ.setdefault(f"OTEL_{part}_COUNT_LIMIT", "65536")
