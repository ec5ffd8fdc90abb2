"""Seeded JSON values, from the ordinary to the odd, and small faults to put into them."""

import copy
import json
import random

TEXTS = [
    "", " ", "plain", " padded\u00a0", 'say "hi"\nthen\tstop\\', "東京 🙂", "\x00\x1b\x7f/", "null", "7", "NaN",
    "12e4567", '"quoted"', '{"b": 1, "a": [1.50, "\\u00e9"]}', '{"message": {"text": " deep "}}', "{oops",
    '[{"text": "in a list"}]', "C:\\users",
]  # fmt: skip
NUMBERS = [
    0,
    1,
    -1,
    7,
    4096,
    2**63 - 1,
    -(2**63),
    2**64 - 1,
    0.0,
    -0.0,
    3.0,
    0.25,
    1e-7,
    1e16,
    1e21,
]

# Members that some rule looks for, wherever they turn up.
KEYS = """
    content summary message text prompt output choices tool_calls name toolName function type role
    stripped messages model model_name provider provider_name usage token_usage request response headers
    conversation_id session_id thread_id user_id agent_kind server_address server.address server_port
    server.port agent_description agent_name data_source_id index_name collection_name top_k dimensions
    encoding_format encoding_formats response_model input_tokens prompt_tokens tool_type tool_description
    description tool_call_id error_type error.type exception.type hook_event_name gen_ai.agent.name
    gen_ai.agent.description gen_ai.request.model gen_ai.provider.name gen_ai.conversation.id
    gen_ai.tool.name gen_ai.tool.type gen_ai.tool.description gen_ai.tool.call.id gen_ai.output.type
    gen_ai.request.reasoning.level gen_ai.usage.reasoning.output_tokens gen_ai.usage.input_tokens
    gen_ai.response.model gen_ai.data_source.id gen_ai.retrieval.top_k gen_ai.embeddings.dimension.count
    gen_ai.request.encoding_formats app.team app.tier app.alias farm.owner farm.zone service.name
    telemetry.sdk.name telemetry.other metadata a.b 名前
""".split()  # noqa: SIM905


class Dice(random.Random):
    def pick(self, *options):
        return self.choice(options)

    def chance(self, probability=0.5):
        return self.random() < probability

    def some(self, make, most=3, least=0):
        return [make() for _ in range(self.randint(least, most))]

    def subset(self, members, probability=0.5):
        return {key: value for key, value in members.items() if self.chance(probability)}

    def text(self):
        return self.choice(TEXTS) if self.chance(0.6) else f"word{self.randrange(9)}"

    def count(self):
        return self.pick(0, 1, self.randrange(100), self.randrange(5000))

    def scalar(self):
        return self.pick(
            self.text(), self.text(), self.choice(NUMBERS), self.random(), self.chance(), None
        )

    def value(self, depth=2):
        if depth == 0 or self.chance(0.55):
            return self.scalar()
        if self.chance(0.6):
            return self.object(depth - 1)
        number = lambda: self.choice(NUMBERS)
        return self.some(self.pick(lambda: self.value(depth - 1), self.text, number, self.chance))

    def object(self, depth=2, most=4):
        return dict(self.some(lambda: (self.choice(KEYS), self.value(depth)), most))

    def arguments(self):
        return json.dumps(self.object(1)) if self.chance(0.7) else self.text()

    def spoil(self, value):
        """A copy with one member somewhere removed, nulled, replaced or added."""
        value = copy.deepcopy(value)
        holder = self.choice(list(containers(value)))
        key = (
            self.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if holder
            else None
        )
        fault = self.pick("remove", "null", "replace", "add")
        if key is None or fault == "add":
            if isinstance(holder, dict):
                holder[self.pick("extra", "id", *KEYS[:16])] = self.value(1)
        elif fault == "remove":
            del holder[key]
        else:
            holder[key] = None if fault == "null" else self.value(1)
        return value


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)
