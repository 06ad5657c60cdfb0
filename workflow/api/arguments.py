"""A request's arguments as one object: path, then query string or JSON body."""

from collections.abc import Mapping

from pydantic_core import from_json

from workflow.protocol.errors import BadInput


def json_object(body: bytes) -> dict[str, object]:
    try:
        document = from_json(body.decode("utf-8-sig").strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise BadInput(f"The request body is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise BadInput("The request body must be a JSON object.")
    return document


def arguments_of(path: Mapping[str, object], given: Mapping[str, object]) -> dict[str, object]:
    for name, value in path.items():
        if str(given.get(name, value)) != str(value):
            raise BadInput(f"{name} differs from the one in the address.", field=name)
    return {**given, **path}
