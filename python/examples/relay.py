"""Records the events of NeMo Relay."""

import nemo_relay
from spansink import OpenTelemetryConfig, Sink

sink = Sink(OpenTelemetryConfig.file_sink("traces", type="gen_ai"))
nemo_relay.subscribers.register("file", sink.emit)

with nemo_relay.scope.scope("planner", nemo_relay.ScopeType.Agent):
    pass
