"""Progress on a terminal: under the finished steps, a spinner and the last lines of what is running."""

import time
from collections import deque
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from heyaira.cli.output import Json, Styled, one_line
from heyaira.cli.progress import Progress
from heyaira.cli.report import duration
from workflow.protocol.terminal import plain

TAIL_LINES = 8
TAIL_COLUMNS = 400


class LiveProgress(Progress):
    """Everything is drawn from `Text` objects, which rich never reads as markup."""

    shows_output = True

    def __init__(self) -> None:
        super().__init__()
        self._since = time.monotonic()
        self._source = ""
        self._tail: deque[str] = deque([""], maxlen=TAIL_LINES + 1)
        self._spinner = Spinner("dots")
        self._live = Live(
            console=Console(stderr=True),
            get_renderable=self._draw,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def happened(self, entry: Json) -> None:
        if entry["phase"] != self.phase:
            self._since = time.monotonic()
        super().happened(entry)

    def wrote(self, chunks: list[Json]) -> None:
        for chunk in chunks:
            source = one_line(f"{chunk['purpose']} {chunk['number']} · {chunk['stream']}")
            if source != self._source:
                self._source, self._tail = source, deque([""], maxlen=TAIL_LINES + 1)
            lines = (self._tail.pop() + plain(chunk["text"])).split("\n")
            self._tail.extend(line[:TAIL_COLUMNS] for line in lines[-TAIL_LINES - 1 :])

    def _print(self, line: Styled) -> None:
        self._live.console.print(Text.from_ansi(line), no_wrap=True, overflow="ellipsis")

    def _draw(self) -> RenderableType:
        spinner = self._spinner.render(time.monotonic())
        doing = "waiting" if self.is_waiting else self._source or "starting"
        facts = f"{duration(time.monotonic() - self._since)} · {doing}"
        lines = [Text.assemble(" " * 9, (str(spinner), "cyan"), " ", (facts, "dim"))]
        if not self.is_waiting:
            tail = [line for line in list(self._tail) if line.strip()][-TAIL_LINES:]
            lines += [Text(f"{'':9}│ {line}", style="dim") for line in tail]
        for line in lines:
            line.no_wrap, line.overflow = True, "ellipsis"
        return Group(*lines)
