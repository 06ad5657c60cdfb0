"""The base of every schema, and the one way that untrusted data becomes one."""

import hashlib
import json
from difflib import get_close_matches
from typing import Any, TypeVar

import rfc8785
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from workflow.protocol import limits
from workflow.protocol.errors import BadInput
from workflow.protocol.text import PATTERNS_IN_WORDS


class Schema(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, use_attribute_docstrings=True, allow_inf_nan=False
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


class Input(Schema):
    """A schema that people and models write: an unknown key is answered with the nearest known one."""

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_key(cls, data: object) -> object:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                near = get_close_matches(str(key)[:100].lower(), known, n=1)
                hint = f"Did you mean '{near[0]}'?" if near else f"Known: {', '.join(known)}."
                context = {"key": ascii(key)[1:-1][:100], "hint": hint}
                raise PydanticCustomError("unknown_key", "unknown key. {hint}", context)
        return data


S = TypeVar("S", bound=BaseModel)


def parse(schema: type[S], data: object) -> S:
    """Validate `data`, or raise `BadInput` naming the first field at fault."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        key = [first["ctx"]["key"]] if first["type"] == "unknown_key" else []
        field = ".".join(str(part) for part in [*first["loc"], *key] if part != "[key]")
        message = first["msg"].removeprefix("Value error, ")
        if first["type"] == "string_pattern_mismatch":
            message = PATTERNS_IN_WORDS.get(first["ctx"]["pattern"], message)
        if first["type"] == "string_too_long":  # Other text is measured in bytes, by `within`.
            message = f"is longer than the limit NAME_CHARACTERS ({limits.NAME_CHARACTERS})"
        raise BadInput(f"{field}: {message}" if field else message, field=field or None) from None


def load_json(data: bytes) -> Any:
    """Raises `ValueError`, also for a key given twice, which two readers could take differently."""

    def once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(members := dict(pairs)) < len(pairs):
            raise ValueError("an object has the same key twice")
        return members

    try:
        return json.loads(data, object_pairs_hook=once_each)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def digest_of_bytes(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def digest_of(value: JsonValue) -> str:
    """SHA-256 over RFC 8785 JSON."""
    return digest_of_bytes(rfc8785.dumps(value))
