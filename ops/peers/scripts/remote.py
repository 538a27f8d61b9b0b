"""Lets a test call a script's functions: one JSON request a line in, one answer a line out."""

import asyncio
import json
import os
import sys
from collections.abc import Awaitable, Callable
from typing import NoReturn

# Only a failing test waits this long.
PATIENCE_SECONDS = 60


async def serve(*functions: Callable[..., Awaitable[object]]) -> NoReturn:
    """Says that the script is ready, answers calls, and ends the process with its input."""
    by_name = {function.__name__: function for function in functions}
    print("ready", flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        try:
            call = by_name[request["function"]](*request["arguments"])
            answer = {"result": await asyncio.wait_for(call, PATIENCE_SECONDS)}
        except Exception as error:  # noqa: BLE001 - the test decides what an exception means
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer, default=str), flush=True)
    os._exit(0)
