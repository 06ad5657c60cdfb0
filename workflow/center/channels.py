"""One render for all who look at the same thing, however many they are."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Hashable
from contextlib import suppress

from sse_starlette import ServerSentEvent

from workflow.center.regions import Regions, Source, changes
from workflow.live import in_thread, subscription
from workflow.protocol import limits
from workflow.protocol.errors import HeyAiraError
from workflow.selectors.sessions import Login, lapsed

logger = logging.getLogger(__name__)

_channels: dict[Hashable, "_Channel"] = {}
# Pages must not take the threads and connections that nodes need.
_rendering = asyncio.Semaphore(2)
_REST_PER_RENDER = 2


async def updates(key: Hashable, source: Source, login: Login) -> AsyncGenerator[bytes]:
    """The whole state, then each change. So a browser that comes back has missed nothing."""
    channel = _channels.get(key) or _channels.setdefault(key, _Channel(key, source))
    woken = asyncio.Event()
    channel.readers[woken] = login
    sent = 0
    try:
        while woken in channel.readers:
            woken.clear()
            if channel.version > sent:
                message = channel.change if channel.version == sent + 1 else _message({}, channel.regions)
                sent = channel.version
                yield message
            await woken.wait()
    finally:
        channel.drop(woken)


class _Channel:
    def __init__(self, key: Hashable, source: Source) -> None:
        self.key, self.source = key, source
        self.readers: dict[asyncio.Event, Login] = {}
        self.regions: Regions = {}
        self.version, self.change = 0, b""
        self._task = asyncio.create_task(self._run())

    def drop(self, reader: asyncio.Event) -> None:
        reader.set()
        if self.readers.pop(reader, None) and not self.readers:
            del _channels[self.key]
            self._task.cancel()

    async def _run(self) -> None:
        clock = asyncio.get_running_loop().time
        try:
            with subscription(*self.source.topics) as woken:
                while True:
                    began = clock()
                    async with _rendering:
                        woken.clear()
                        logins = set(self.readers.values())
                        self._publish(*await in_thread(self._read, logins))
                    # Events that come meanwhile share one render, and a busy server renders less often.
                    await asyncio.sleep(_REST_PER_RENDER * (clock() - began))
                    patience = limits.REFRESH_SECONDS if self.source.ages(self.regions) else None
                    with suppress(TimeoutError):
                        await asyncio.wait_for(woken.wait(), patience)
        except Exception as error:
            if not isinstance(error, HeyAiraError):
                logger.exception("A live page could not be rendered")
            for reader in list(self.readers):
                self.drop(reader)

    def _read(self, logins: set[Login]) -> tuple[Regions, set[Login]]:
        return self.source.render(), lapsed(logins)

    def _publish(self, regions: Regions, gone: set[Login]) -> None:
        if regions != self.regions:
            self.change = _message(self.regions, regions)
            self.regions = regions
            self.version += 1
        for reader, login in list(self.readers.items()):
            if login in gone:
                self.drop(reader)
            reader.set()


def _message(old: Regions, new: Regions) -> bytes:
    return ServerSentEvent(json.dumps(changes(old, new))).encode()
