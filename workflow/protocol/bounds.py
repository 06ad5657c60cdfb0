"""An upper bound on a number or a list, whose refusal names the limit."""

from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler, ValidationError
from pydantic_core import CoreSchema, core_schema

from workflow.protocol import limits

_PAST_THE_BOUND = ("less_than_equal", "too_long")


@dataclass(frozen=True)
class AtMost:
    """As `Field(le=...)` or `Field(max_length=...)`, and the same in JSON Schema. List it after them."""

    limit_name: str

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema: Any = handler(source)
        bound = {"le" if source is int else "max_length": getattr(limits, self.limit_name)}
        return core_schema.no_info_wrap_validator_function(self._naming, schema | bound)

    def _naming(self, value: object, validate: core_schema.ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(value)
        except ValidationError as error:
            if any(not each["loc"] and each["type"] in _PAST_THE_BOUND for each in error.errors()):
                limit = getattr(limits, self.limit_name)
                raise ValueError(f"is past the limit {self.limit_name} ({limit})") from None
            raise
