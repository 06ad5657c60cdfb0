"""How measurements are printed: Markdown tables, each target with its verdict, and the machine."""

import os
import platform
import subprocess
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import psutil
from rich import box
from rich.console import Console
from rich.table import Table


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(cell, row))
    # Wider than any table, so that no row is folded and the output can be pasted into a page.
    console = Console(width=400, markup=False, highlight=False, emoji=False)
    console.print(title, style="bold")
    console.print(table)


def cell(value: object) -> str:
    """A float gets three significant digits; None, for what was not measured, stays blank."""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return "" if value is None else str(value)


def verdict(met: bool) -> str:
    return "met" if met else "NOT MET"


def load_average() -> str:
    return " ".join(f"{load:.2f}" for load in os.getloadavg())


def print_machine(more: dict[str, str]) -> None:
    """`more` holds the run's own facts, such as the `load_average()` before it began."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("django", "celery", "mcp"))
    facts = {
        "Hardware": f"{_processor()}, {os.cpu_count()} cores, {psutil.virtual_memory().total >> 30} GiB",
        "System": f"{platform.platform()}, Python {platform.python_version()}, {_git('--version')}",
        "HeyAira": f"{version('heyaira')} at {_git('describe', '--always', '--dirty')}; {libraries}",
        **more,
        "Load average at the end": load_average(),
    }
    print_table("Machine", ("What", "Value"), facts.items())


def _processor() -> str:
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def _git(*arguments: str) -> str:
    ran = subprocess.run(["git", *arguments], cwd=Path(__file__).parent, capture_output=True, text=True)
    return ran.stdout.strip()
