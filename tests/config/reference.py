"""Writes the option tables of docs/configuration.md from the schema."""

import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "configuration.md"
SPANSINK = ROOT / "target" / "debug" / "spansink"
TABLE = re.compile(r"<!-- options: (.*?) -->\n(?:\|.*\n)*")
VALUES = {"string": "Text", "integer": "Whole number above 0", "object": "Table of texts"}


def schema():
    return json.loads(subprocess.check_output([SPANSINK, "plugins", "schema"]))


def values(option):
    if "enum" in option:
        return ", ".join(f"`{choice}`" for choice in option["enum"])
    if option["type"] == "array":
        keys = option["items"].get("required")
        return f"List of `{{ {', '.join(keys)} }}`" if keys else "List of texts"
    return VALUES[option["type"]]


def rows(options, required=(), prefix=""):
    for name in sorted(options, key=lambda name: name not in required):
        option = options[name]
        if "properties" in option:
            yield from rows(option["properties"], prefix=f"{name}.")
            continue
        default = f"`{json.dumps(option['default'])}`" if option.get("default") else ""
        default = "Required" if name in required else default
        yield f"| `{prefix}{name}` | {values(option)} | {default} | {option['description']} |\n"


def tables():
    config = schema()["definitions"]["observability"]["properties"]["config"]
    lists = config["properties"]["opentelemetry"]["properties"]
    file, endpoint = (lists[name]["items"] for name in ("file_sinks", "traces"))
    shared = {
        name: option
        for name, option in file["properties"].items()
        if name in endpoint["properties"]
    }

    def own(entry):
        return rows(
            {name: option for name, option in entry["properties"].items() if name not in shared},
            entry["required"],
        )

    return {"file sink": own(file), "endpoint": own(endpoint), "shared": rows(shared)}


def page():
    heading = "| Option | Values | Default | Meaning |\n| --- | --- | --- | --- |\n"
    unused = tables()
    text = TABLE.sub(
        lambda mark: f"<!-- options: {mark[1]} -->\n{heading}{''.join(unused.pop(mark[1]))}",
        PAGE.read_text(),
    )
    assert not unused, f"the page lacks the tables {list(unused)}"
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
