"""Steers schemathesis past the first refusals, and keeps its requests short."""

import re
import zlib

import schemathesis

NAME = re.compile(r"[a-z0-9][-a-z0-9.]*")
DURATION = re.compile(r"([0-9]+[a-z]+)+")


def agreeing_with(path, body):
    """The body without the strings that must repeat what the route says."""

    def without(fields, names):
        return {name: value for name, value in fields.items() if not (name in names and isinstance(value, str))}

    body = without(body, ("apiVersion", "kind"))
    if isinstance(body.get("metadata"), dict):
        body["metadata"] = without(body["metadata"], path)
    return body


@schemathesis.hook
def before_call(context, case, kwargs):
    path, query, headers = case.path_parameters or {}, case.query or {}, case.headers or {}

    # An invented name, an invented ETag or a reused key is refused before the body is looked at.
    # So three requests in four go without those headers, and to what run.sh has made.
    if zlib.crc32(ascii((path, query, case.body if isinstance(case.body, dict) else None)).encode()) % 4:
        for header in ("If-Match", "Idempotency-Key"):
            headers.pop(header, None)
        for parameter, value in (("namespace", "fuzz"), ("name", "kept")):
            if NAME.fullmatch(str(path.get(parameter, ""))):
                path[parameter] = value
        if isinstance(case.body, dict):
            case.body = agreeing_with(path, case.body)

    # With no workers a delete never ends, and its resource takes no more writes.
    if case.method.upper() == "DELETE" and path.get("name") == "kept":
        path["name"] = "doomed"

    if DURATION.fullmatch(str(query.get("wait"))):
        query["wait"] = "0s"
