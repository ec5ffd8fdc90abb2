"""Prints the shared option cases as a C table, so that the tests need no JSON library."""

import json
from pathlib import Path

cases = json.loads((Path(__file__).parents[3] / "tests/option-cases.json").read_text())

print(f"static const char secret[] = {json.dumps(cases['secret'])};")
for group in ["accepted", "refused"]:
    print(f"static const struct option_case {group}[] = {{")
    for case in cases[group]:
        names = "".join(f"{json.dumps(name)}, " for name in case.get("names", []))
        print(f"    {{{json.dumps(json.dumps(case['options']))}, {{{names}NULL}}}},")
    print("};")
