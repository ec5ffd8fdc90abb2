"""Drives real Relay through seeded agent runs: `relay_run.py DIRECTORY SEED...`.

Each seed gets a folder with a random `plugins.toml`, Relay's events under `atof/`, and its spans
under `out/`.
"""

import asyncio
import contextlib
import json
import os
import sys
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path

import nemo_relay as relay
import providers
from nemo_relay import codecs
from values import Dice

RUNS_PER_SEED = 25
CATEGORIES = [
    "Agent",
    "Function",
    "Tool",
    "Llm",
    "Retriever",
    "Embedder",
    "Reranker",
    "Guardrail",
    "Evaluator",
    "Custom",
    "Unknown",
]
ROUTES = [
    "gateway", "anthropic", "anthropic.messages", "Claude-3", "openai.chat", "text Completion", "gemini.generateContent",
    "azure_ai_inference", "Azure AI inference", "azure_openai", "azure openai", "azure_ai", "azure", "bedrock", "cohere",
    "deepseek", "vertex generate_content", "groq", "mistral", "gpt", "perplexity", "chat.completions", "oci",
]  # fmt: skip
APIS = [
    (providers.chat, codecs.OpenAIChatCodec),
    (providers.responses, codecs.OpenAIResponsesCodec),
    (providers.anthropic, codecs.AnthropicMessagesCodec),
    (providers.gemini, codecs.GeminiGenerateContentCodec),
    (providers.oci, codecs.OCIGenAIChatCodec),
    (providers.unknown, None),
    (providers.replay, None),
]
MAPPED = [
    "nemo_relay.uuid", "nemo_relay.model_name", "llm.model_name", "metadata", "error.type", "nemo_relay.mark.orphan",
    "nemo_relay.start.metadata.app.team", "nemo_relay.end.metadata.app.tier", "nemo_relay.mark.metadata.app.team",
    "openinference.metadata.farm.zone", "app.team", "session.id", "gen_ai.operation.name", "copy",
]  # fmt: skip
ALIASES = ["copy", "app.alias", "app.tier", "nemo_relay.scope_type", "output.value"]
PREFIXES = [
    "app.",
    "farm.",
    "app.t",
    "telemetry.",
    "service.",
    "model",
    "gen_ai.",
    "metadata",
    "otel.",
]
DEFAULTS = "nemo_relay.tool.execution.defaults"
PRICES = {
    "provider": "openai", "model_id": "baseline", "pricing_as_of": "2026-01-01", "pricing_source": "invented",
    "rates": {"input_per_million": 2.0, "output_per_million": 8.0}, "prompt_cache": {"read_accounting": "included_in_prompt_tokens"},
}  # fmt: skip


def toml(value):
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items())
            + "}"
        )
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def configuration(d):
    def options():
        return {
            "mark_projection": d.pick("inherit", "event", "tool", "tool"),
            "mark_exclude_names": d.sample(["llm.chunk", "note", "plain"], d.randrange(3)),
            "attribute_mappings": [
                {"key": d.choice(MAPPED), "alias": alias} for alias in d.sample(ALIASES, 3)
            ],
            "promote_metadata_prefixes": d.sample(PREFIXES, 3),
            "promote_resource_metadata_prefixes": d.sample(PREFIXES[:5], 2),
            "resource_attributes": d.subset(
                {"farm.owner": "configured", "service.name": "named", "service.version": "2"}
            ),
            "service_namespace": "harbour",
            "service_version": "1.0",
            "instrumentation_scope": "generated",
            "completed_span_context_ttl_millis": d.pick(1000, 5000),
        }

    lines = [
        "version = 1",
        "[[components]]",
        'kind = "observability"',
        "[components.config]",
        "version = 4",
        f"enable_full_payloads = {toml(d.chance(0.8))}",
        f"atof = {toml({'enabled': True, 'sinks': [{'type': 'file', 'output_directory': 'atof', 'filename': 'events.jsonl'}]})}",
        "[components.config.opentelemetry]",
        "enabled = true",
    ]
    for kind in ["full", "gen_ai", "openinference"]:
        for name, chosen in [(kind, {}), (f"{kind}-options", d.subset(options(), 0.7))]:
            sink = {
                "type": kind,
                "output_directory": "out",
                "filename": f"{name}.jsonl",
                "service_name": "run",
                "max_queue_size": 100_000,
            }
            lines.append("[[components.config.opentelemetry.file_sinks]]")
            lines += [f"{key} = {toml(value)}" for key, value in (sink | chosen).items()]
    return "\n".join(lines) + "\n"


class Run:
    """One stack of scopes, on a clock of its own so that the TTLs are reached."""

    def __init__(self, d, start):
        self.d, self.now, self.may_forget = d, start, False

    def tick(self):
        self.now += timedelta(milliseconds=self.d.pick(0, 1, 1, 20, 500, 1000))
        return self.now

    def metadata(self):
        d = self.d
        if d.chance(0.15):
            return d.value(1)
        promoted = {
            key: d.value(1)
            for key in ["app.team", "app.tier", "app.alias", "farm.owner", "farm.zone"]
        }
        facts = d.subset(
            {
                key: d.pick("function", "mate", " ")
                for key in [
                    "gen_ai.tool.type",
                    "tool_type",
                    "gen_ai.agent.name",
                    "agent_name",
                    "description",
                ]
            },
            0.25,
        )
        special = d.subset({DEFAULTS: d.subset(facts, 0.7), "nemo_relay_scope_role": "turn"})
        return d.object(1, 6) | d.subset(promoted, 0.3) | facts | special

    def outcome(self):
        d, metadata = self.d, self.metadata()
        status = d.subset(
            {"otel.status_code": d.pick("OK", "ERROR", "ERROR", "ERROR", "error", "UNSET", 2)}, 0.8
        )
        causes = d.subset(
            {
                "otel.status_description": d.scalar(),
                "error.type": d.text(),
                "exception.type": d.text(),
            },
            0.3,
        )
        return metadata | status | causes if isinstance(metadata, dict) else metadata

    def data(self):
        return self.d.pick(self.d.value(), self.d.object(), self.d.object(most=12))

    async def scope(self, category, depth):
        d = self.d
        flags = relay.ScopeAttributes(d.randrange(4))
        kind = getattr(relay.ScopeType, category)
        data = self.data()
        if category in ("Embedder", "Retriever") and d.chance(0.3):
            data = {"headers": {}, "content": providers.responses(d)[0]}
        handle = relay.scope.push(
            d.pick(d.text(), d.choice(ROUTES)),
            kind,
            attributes=flags,
            input=data,
            metadata=self.metadata(),
            timestamp=self.tick(),
        )
        for _ in range(d.randrange(7) if depth < 3 else 0):
            if d.chance(0.3):
                child = await self.scope(d.choice(CATEGORIES), depth + 1)
                if self.may_forget and d.chance(0.3):
                    self.late(child)
            else:
                d.pick(self.llm, self.llm, self.llm, self.tool, self.mark)()
        relay.scope.pop(handle, output=self.data(), metadata=self.outcome(), timestamp=self.tick())
        return handle

    def mark(self, handle=None):
        d = self.d
        name = d.pick("note", "llm.chunk", "session.start", d.text())
        if handle is None and d.chance(0.1):
            measurement = relay.MetricMeasurement(
                "steps", relay.MetricKind.Counter, relay.MetricValueType.U64, 1
            )
            return relay.scope.metric(name, [measurement], timestamp=self.tick())
        schema = d.pick(None, {"name": "harbour.note", "version": "1"})
        relay.scope.event(
            name,
            handle=handle,
            data=self.data(),
            data_schema=schema,
            metadata=self.metadata(),
            timestamp=self.tick(),
        )

    def tool(self, handle=None):
        d = self.d
        # An event cannot tell null arguments from none.
        arguments = self.data() or {}
        call = relay.tools.call(
            d.text(),
            arguments,
            handle=handle,
            metadata=self.metadata(),
            tool_call_id=d.pick(None, "c1", " "),
            timestamp=self.now,
        )
        if d.chance(0.97):
            result = relay.ToolExecutionResult(self.data(), d.pick(None, d.value()))
            relay.tools.call_end(call, result, metadata=self.outcome(), timestamp=self.tick())

    def spoil(self, body, is_annotated):
        spoilt = self.d.spoil(body) if self.d.chance(0.4) else body
        # In an event, a body's unknown members overwrite the annotation's own of the same name.
        return {key: value for key, value in spoilt.items() if key in body or not is_annotated}

    def llm(self):
        d = self.d
        make, codec = d.choice(APIS)
        has_codec = d.chance(0.3)
        request, response = make(d)
        # OCI's unknown members overwrite the annotation's from one level further down.
        if not (has_codec and make is providers.oci):
            request, response = (self.spoil(body, has_codec) for body in (request, response))
        if not has_codec and d.chance(0.1):
            response = d.pick(providers.unknown, d.choice(APIS)[0])(d)[1] | response
        request = relay.LLMRequest({"x-trip": "7"}, request)
        codec = codec() if codec and has_codec else None
        options = {
            "metadata": self.metadata(),
            "model_name": d.pick(None, "alias"),
            "timestamp": self.tick(),
        }
        try:
            call = relay.llm.call(d.choice(ROUTES), request, codec=codec, **options)
        except (ValueError, RuntimeError):
            return  # The codec refused a spoilt request, before any event.
        with contextlib.suppress(ValueError, RuntimeError):
            relay.llm.call_end(
                call, response, response_codec=codec, metadata=self.outcome(), timestamp=self.tick()
            )

    def late(self, closed):
        self.now += timedelta(seconds=self.d.pick(0, 0, 1, 4, 60))
        # The mark goes first: Relay promotes nothing from the very start that makes it forget.
        self.mark(closed)
        if self.d.chance():
            self.tool(closed)

    async def play(self):
        d = self.d
        is_imported = d.chance(0.15)
        stack = relay.create_scope_stack()
        if is_imported:
            parent, root = (str(uuid.UUID(int=d.getrandbits(128), version=4)) for _ in range(2))
            stack = relay.create_scope_stack_from_propagation(
                relay.PropagationContext(parent, root)
            )
        with relay.use_scope_stack(stack):
            if d.chance(0.3):
                await self.scope(d.choice(CATEGORIES), 2)
                self.mark()
            # Only under a local agent can events tell a forgotten parent from an imported one.
            self.may_forget = not is_imported
            agent = await self.scope("Agent", 0)
            for _ in range(d.randrange(4) if self.may_forget else 0):
                self.late(agent)


async def managed_calls(d):
    """Calls that Relay times itself, with an optimisation that it sums up and a stream."""

    def optimise(name, request, annotated):
        models = d.subset(
            {
                "baseline": {"model": "baseline", "provider": "openai"},
                "effective": {"model": "baseline", "provider": "openai"},
            },
            0.9,
        )
        saved = {"saved": providers.counts(d, "prompt_tokens", "total_tokens")}
        contribution = {
            "producer": "test",
            "kind": "input_compression",
            "applied": True,
            "model_transition": models,
            "token_impact": saved,
        }
        return relay.LLMRequestInterceptOutcome(
            request, annotated, optimization_contributions=[contribution]
        )

    async def chunks(_):
        yield {"choices": [{"delta": {"content": "Sail"}}]}

    body = {"messages": [{"role": "user", "content": d.text()}], "model": "baseline"}
    usage = {"prompt_tokens": 40, "completion_tokens": 9} | providers.cost(d)
    answer = {"choices": [], "model": "baseline", "usage": usage}
    request, codec = relay.LLMRequest({}, body), codecs.OpenAIChatCodec()
    relay.intercepts.register_llm_request("optimise", 0, False, optimise)
    await relay.llm.execute("openai", request, lambda _: answer, codec=codec, response_codec=codec)
    relay.intercepts.deregister_llm_request("optimise")
    stream = await relay.llm.stream_execute(
        "openai", request, chunks, lambda _: None, lambda: answer, response_codec=codec
    )
    async for _ in stream:
        pass


async def record(seed):
    d = Dice(seed)
    Path("plugins.toml").write_text(configuration(d))
    pricing = {
        "kind": "pricing",
        "config": {"sources": [{"type": "inline", "catalog": {"version": 1, "entries": [PRICES]}}]},
    }
    with relay.use_scope_stack(relay.create_scope_stack()):
        # Its start precedes the sinks, so they see only its end.
        early = relay.scope.push("early", relay.ScopeType.Function)
        await relay.subscribers.flush_async()
        host = await relay.plugin.initialize({"components": [pricing]}, "plugins.toml")
        relay.scope.pop(early)
        await managed_calls(d)
    now = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(days=1)
    for _ in range(RUNS_PER_SEED):
        run = Run(d, now)
        await run.play()
        now = run.now
    await relay.subscribers.flush_async()
    await host.close()


async def main(directory, *seeds):
    for seed in seeds:
        os.makedirs(directory / seed)
        os.chdir(directory / seed)
        await record(int(seed))
    # Relay sometimes crashes the interpreter's own shutdown.
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).resolve(), *sys.argv[2:]))
