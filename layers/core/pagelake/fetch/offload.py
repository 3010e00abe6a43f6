import asyncio
from collections.abc import Callable

from pagelake.ports import Ports


async def offload[**Arguments, Value](
    ports: Ports, call: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Value:
    """Use the ports without holding up other hosts. On a laptop a thread would cost more than the call."""
    if not ports.remote:
        return call(*args, **kwargs)
    running = asyncio.ensure_future(asyncio.to_thread(call, *args, **kwargs))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        # A thread cannot be stopped, and must not go on writing behind a turn that has moved on.
        await running
        raise
