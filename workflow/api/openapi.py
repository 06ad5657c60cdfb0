"""The OpenAPI document, made from the same operations and schemas that serve the requests."""

import re
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from pydantic.json_schema import models_json_schema

from workflow.api import PREFIX
from workflow.operations import OPERATIONS, Operation
from workflow.protocol.views import Error

_REF = "#/components/schemas/{model}"
_ERRORS = (400, 401, 403, 404, 409, 413, 429, 503)

Json = dict[str, Any]


@cache
def openapi() -> Json:
    operations = OPERATIONS.values()
    inputs = [(operation.input, "validation") for operation in operations]
    outputs = [(model, "serialization") for model in [Error, *(operation.output for operation in operations)]]
    refs, definitions = models_json_schema([*inputs, *outputs], ref_template=_REF)  # type: ignore[list-item]
    schemas = definitions["$defs"]
    errors = {str(status): _response(status, refs[Error, "serialization"]) for status in _ERRORS}

    paths: dict[str, Json] = {"/tasks/{task_id}/stream": {"get": _stream(errors)}}
    for operation in operations:
        given = schemas[refs[operation.input, "validation"]["$ref"].rpartition("/")[2]]
        success = _response(operation.status, refs[operation.output, "serialization"])
        paths.setdefault(f"/{operation.path}", {})[operation.method.lower()] = {
            "operationId": operation.name,
            "description": operation.description,
            "responses": {str(operation.status): success} | errors,
            **_arguments(operation, given),
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "HeyAira", "version": version("heyaira")},
        "servers": [{"url": f"/{PREFIX}".rstrip("/")}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _arguments(operation: Operation, given: Json) -> Json:
    in_path = re.findall(r"{(\w+)}", operation.path)
    fields = {name: schema for name, schema in given["properties"].items() if name not in in_path}
    required = [name for name in given.get("required", []) if name in fields]
    parameters = [_parameter(name, "path", given["properties"][name], True) for name in in_path]
    if operation.takes_query:
        query = [_parameter(name, "query", schema, name in required) for name, schema in fields.items()]
        return {"parameters": parameters + query}
    body = given | {"properties": fields, "required": required}
    content = {"application/json": {"schema": body}}
    return {"parameters": parameters, "requestBody": {"required": bool(required), "content": content}}


def _parameter(name: str, place: str, schema: Json, required: bool) -> Json:
    """An address cannot say null: the parameter is left out instead."""
    value = next(option for option in schema.get("anyOf", [schema]) if option.get("type") != "null")
    described = {"description": schema["description"]} if "description" in schema else {}
    return {"name": name, "in": place, "required": required, "schema": value} | described


def _response(status: int, schema: Json, media_type: str = "application/json") -> Json:
    return {"description": HTTPStatus(status).phrase, "content": {media_type: {"schema": schema}}}


def _stream(errors: Json) -> Json:
    number = {"type": "integer", "minimum": 0}
    entry = {"$ref": _REF.format(model="HistoryView")}
    data = {"type": "string", "contentMediaType": "application/json", "contentSchema": entry}
    event = {"type": "object", "properties": {"id": {"type": "string"}, "data": data}}
    return {
        "operationId": "task_stream",
        "description": "The task's history as server-sent events, with sequences as ids. Ends at rest.",
        "parameters": [
            _parameter("task_id", "path", number, True),
            _parameter("Last-Event-ID", "header", number, False),
        ],
        "responses": {"200": _response(200, event, "text/event-stream")} | errors,
    }
