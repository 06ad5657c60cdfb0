"""The one reader of task, plan and policy files, however an editor saved them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from workflow.protocol import limits
from workflow.protocol.errors import BadInput, TooLarge
from workflow.protocol.schema import S, parse


def read_text(path: Path) -> str:
    """The file's text, without a byte order mark and with LF line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.REQUEST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    if len(data) > limits.REQUEST_BYTES:
        raise TooLarge(f"{path}: larger than the limit REQUEST_BYTES ({limits.REQUEST_BYTES} bytes).")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_table(path: Path) -> dict[str, Any]:
    return table_in(path, read_text(path))


def table_in(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        # Quoted as Python would, which shows what an editor hides, such as a no-break space.
        place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = ": " + repr(text.split("\n")[int(place[1]) - 1][:80]) if place else "."
        raise BadInput(f"{path}: not valid TOML: {error}{line}") from None
    except RecursionError:
        raise BadInput(f"{path}: not valid TOML: nested too deeply.") from None


def parse_from(path: Path, schema: type[S], table: dict[str, Any]) -> S:
    """The file's table as `schema`, or `BadInput` that names the file and the field at fault."""
    try:
        return parse(schema, table)
    except BadInput as error:
        raise BadInput(f"{path}: {error.message}", field=error.field) from None
