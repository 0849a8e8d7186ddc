"""Steers schemathesis past the first refusals, and keeps its requests short."""

import re
import zlib

import schemathesis

NAME = re.compile(r"[a-z0-9][-a-z0-9.]*")
DURATION = re.compile(r"([0-9]+[a-z]+)+")


def without_strings(fields, names):
    """The fields, less those of these names whose value is a string."""
    return {
        name: value
        for name, value in fields.items()
        if not (name in names and isinstance(value, str))
    }


def without_route_fields(body, path):
    """The body without the strings that must repeat what the route says."""
    body = without_strings(body, ("apiVersion", "kind"))
    if isinstance(body.get("metadata"), dict):
        body["metadata"] = without_strings(body["metadata"], path)
    return body


def should_steer(path, query, body):
    """True for three requests in four, and always the same for the same request."""
    json_body = body if isinstance(body, dict) else None
    checksum = zlib.crc32(ascii((path, query, json_body)).encode())
    return checksum % 4 != 0


@schemathesis.hook
def before_call(context, case, kwargs):
    path = case.path_parameters or {}
    query = case.query or {}
    headers = case.headers or {}

    # An invented name, an invented ETag or a reused key is refused before the body is
    # looked at. So most requests go without those headers, and to what run.sh has made.
    if should_steer(path, query, case.body):
        for header in ("If-Match", "Idempotency-Key"):
            headers.pop(header, None)
        for parameter, value in (("namespace", "fuzz"), ("name", "kept")):
            if NAME.fullmatch(str(path.get(parameter, ""))):
                path[parameter] = value
        if isinstance(case.body, dict):
            case.body = without_route_fields(case.body, path)

    # With no workers a delete never ends, and its resource takes no more writes.
    if case.method.upper() == "DELETE" and path.get("name") == "kept":
        path["name"] = "deleted"

    if DURATION.fullmatch(str(query.get("wait"))):
        query["wait"] = "0s"
