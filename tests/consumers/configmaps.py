"""A client of the API server under test, which logs what it sees as lines of JSON.

Usage: configmaps.py write|watch URL CA_FILE, with the token in APISERVER_TOKEN.

`write` creates ConfigMaps one after another. `watch` follows them as an informer does:
it resumes a watch that ends, and lists again only when it is told to.
Both run until they are signalled.
"""

import http.client
import itertools
import json
import os
import ssl
import sys
import time
import urllib.error
import urllib.request
from http import HTTPStatus
from typing import Any

PAUSE_SECONDS = 0.1
WRITE_TIMEOUT_SECONDS = 10
WATCH_SECONDS = 600
FAILURES = (OSError, http.client.HTTPException)

mode, url, ca_file = sys.argv[1:]
tls = ssl.create_default_context(cafile=ca_file)


def log(event: str, **fields: Any) -> None:
    print(json.dumps({"time": time.time(), "event": event, **fields}), flush=True)


def send(query: str, timeout: int, body: Any = None) -> http.client.HTTPResponse:
    request = urllib.request.Request(
        f"{url}/api/v1/namespaces/default/configmaps?{query}",
        data=json.dumps(body).encode() if body else None,
        headers={
            "Authorization": f"Bearer {os.environ['APISERVER_TOKEN']}",
            "Content-Type": "application/json",
        },
    )
    return urllib.request.urlopen(request, timeout=timeout, context=tls)


def describe(failure: Exception) -> str:
    if isinstance(failure, urllib.error.HTTPError):
        return f"{failure.code} {failure.read().decode()}"
    return repr(failure)


def write() -> None:
    for number in itertools.count():
        name = f"write-{number}"
        try:
            with send("", WRITE_TIMEOUT_SECONDS, {"metadata": {"name": name}}) as reply:
                revision = int(json.load(reply)["metadata"]["resourceVersion"])
            log("acknowledged", name=name, revision=revision)
        except FAILURES as failure:
            log("failed", name=name, reason=describe(failure))
        time.sleep(PAUSE_SECONDS)


class Informer:
    def __init__(self) -> None:
        self.revision: str | None = None

    def run(self) -> None:
        while True:
            try:
                if self.revision is None:
                    self.list_all()
                self.watch()
            except FAILURES as failure:
                log("failed", reason=describe(failure))
            time.sleep(PAUSE_SECONDS)

    def list_all(self) -> None:
        with send("", WRITE_TIMEOUT_SECONDS) as reply:
            listing = json.load(reply)
        log("listed", names=[item["metadata"]["name"] for item in listing["items"]])
        self.revision = listing["metadata"]["resourceVersion"]

    def watch(self) -> None:
        query = f"watch=true&resourceVersion={self.revision}"
        with send(query, WATCH_SECONDS) as reply:
            for line in reply:
                change = json.loads(line)
                if change["type"] == "ERROR":
                    self.handle_error(change["object"])
                    return
                metadata = change["object"]["metadata"]
                log(change["type"].lower(), name=metadata["name"])
                self.revision = metadata["resourceVersion"]

    def handle_error(self, status: dict[str, Any]) -> None:
        if status["code"] == HTTPStatus.GONE:
            log("expired", reason=status["message"])
            self.revision = None
        else:
            log("failed", reason=status["message"])


{"write": write, "watch": Informer().run}[mode]()
