"""Holds the API's answers to src/web/openapi.json."""

import json
import re

import jsonschema

from clusters import PROJECT
from webs import Client

FILE = PROJECT / "src/web/openapi.json"
DOCUMENT = json.loads(FILE.read_text())
OPERATIONS = {
    (method.upper(), path): operation
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}


def as_json_schema(schema):
    """Without `nullable`. A field that the file does not name is an error."""
    if isinstance(schema, list):
        return [as_json_schema(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {key: as_json_schema(value) for key, value in schema.items() if key != "nullable"}
    if schema.get("type") == "object" and "properties" in schema:
        plain.setdefault("additionalProperties", False)
    if schema.get("format") == "date-time":
        plain["pattern"] = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$"
    return {"anyOf": [{"type": "null"}, plain]} if schema.get("nullable") else plain


COMPONENTS = as_json_schema(DOCUMENT["components"])


def validate(value, schema):
    jsonschema.Draft4Validator({**as_json_schema(schema), "components": COMPONENTS}).validate(value)


def operation_for(method, route):
    for (verb, path), operation in OPERATIONS.items():
        if verb == method and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), route):
            return operation
    return None


class CheckedClient(Client):
    """Each answer must be as the file says, and so must each request that succeeds."""

    def __init__(self, client):
        super().__init__(client.web, client.headers)

    def ask(self, method, route, body=None, headers=None, **query):
        answer = super().ask(method, route, body, headers, **query)
        if answer.status >= 400:
            validate(answer.json, {"$ref": "#/components/schemas/Error"})
            return answer
        operation = operation_for(method, route)
        described = operation["responses"][str(answer.status)]
        if answer.body or "content" in described:
            validate(answer.json, described["content"][answer.headers["Content-Type"]]["schema"])
        assert set(query) <= {parameter["name"] for parameter in operation.get("parameters", [])}
        if isinstance(body, dict):
            validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        return answer

    def refused(self, status, method, route, body=None, **options):
        """The error's text. The status must be `status`."""
        answer = self.ask(method, route, body, **options)
        assert answer.status == status, answer.text
        return answer.json["error"]
