import asyncio

from sse_starlette import EventSourceResponse


class EventStream(EventSourceResponse):
    """Server-sent events. From its first stream on, the library would look for a shutdown twice a second."""

    @staticmethod
    async def _listen_for_exit_signal() -> None:
        await asyncio.Future()  # A shutdown's own time-out ends the streams, and clients resume them.
