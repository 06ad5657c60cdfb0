"""Uvicorn, waking seldom while idle. Its own loop wakes ten times a second."""

import asyncio
from contextlib import suppress
from types import FrameType

import uvicorn

_TICK_SECONDS = 5


class Listener(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._signalled = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def main_loop(self) -> None:
        self._loop = asyncio.get_running_loop()
        while not await self.on_tick(0):  # Tick 0 renews the Date header.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._signalled.wait(), _TICK_SECONDS)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        if self._loop and self.should_exit:
            self._loop.call_soon_threadsafe(self._signalled.set)
