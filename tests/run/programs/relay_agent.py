"""A program on NeMo Relay, which exports to the standard variables' endpoint by itself."""

import asyncio
import os
import sys

from nemo_relay import ScopeType, plugin, scope


async def main(plugins_toml, count):
    async with plugin.activate({}, plugins_toml):
        for _ in range(count):
            with scope.scope("step", ScopeType.Agent):
                pass


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
# Relay's threads may still be calling into Python, which crashes an interpreter that finalizes.
os._exit(0)
