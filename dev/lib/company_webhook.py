"""The admission webhook of the sandbox's mode `company`.

It adds containers to each new pod, as a service mesh does. In a namespace that asks
for it, it also assigns the pod's user, as OpenShift's restricted-v2 constraint does.
"""

import argparse
import base64
import json
import ssl
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

INJECT = "mesh.example.com/inject"
INJECTED = "mesh.example.com/injected"
ASSIGN_UID = "sandbox.local/assign-uid"
MESH_UID = 1337
# The first process of a container ignores a signal for which it has no handler.
PROXY_SCRIPT = "trap 'exit 0' TERM; /bin/busybox sleep 2147483647 & wait"


class Refusal(Exception):
    """Why a pod is not admitted."""


def mesh_container(name: str, script: str, image: str, uid: int) -> Json:
    return {
        "name": name,
        "image": image,
        "command": ["/bin/busybox", "sh", "-c", script],
        "resources": {
            "requests": {"cpu": "1m", "memory": "8Mi"},
            "limits": {"cpu": "500m", "memory": "64Mi"},
        },
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": uid,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }


def inject_mesh(pod: Json, image: str, uid: int) -> None:
    spec = pod["spec"]
    choice = pod["metadata"].get("annotations", {}).get(INJECT)
    init_containers = spec.get("initContainers", [])
    is_copy = any(container["name"] == "mesh-init" for container in init_containers)
    if choice == "false" or is_copy:
        return

    init = mesh_container("mesh-init", "exit 0", image, uid)
    proxy = mesh_container("mesh-proxy", PROXY_SCRIPT, image, uid)
    if choice == "native":
        proxy["restartPolicy"] = "Always"
        spec["initContainers"] = [init, proxy, *init_containers]
    else:
        spec["initContainers"] = [init, *init_containers]
        spec["containers"] = [proxy, *spec["containers"]]
    pod["metadata"].setdefault("labels", {})[INJECTED] = "true"


def assigned_uid(namespace: Json) -> int | None:
    metadata = namespace["metadata"]
    settings = metadata.get("labels", {}) | metadata.get("annotations", {})
    value = settings.get(ASSIGN_UID)
    if value is None:
        return None
    if not value.isdecimal():
        raise Refusal(f"the namespace's {ASSIGN_UID} must be a number, not {value!r}")
    return int(value)


def identity_faults(spec: Json, uid: int) -> list[str]:
    faults = []
    pod_context = spec.get("securityContext", {})
    group = pod_context.get("fsGroup", uid)
    if group != uid:
        faults.append(
            f".spec.securityContext.fsGroup: Invalid value: []int64{{{group}}}: "
            f"{group} is not an allowed group"
        )
    pod_user = pod_context.get("runAsUser", uid)
    for field in ("initContainers", "containers"):
        for index, container in enumerate(spec.get(field, [])):
            user = container.get("securityContext", {}).get("runAsUser", pod_user)
            if user != uid:
                faults.append(
                    f".{field}[{index}].runAsUser: Invalid value: {user}: "
                    f"must be in the ranges: [{uid}, {uid}]"
                )
    return faults


def assign_identity(spec: Json, uid: int) -> None:
    faults = identity_faults(spec, uid)
    if faults:
        reasons = ", ".join(f"provider restricted-v2: {fault}" for fault in faults)
        raise Refusal(
            f"unable to validate against any security context constraint: [{reasons}]"
        )
    spec.setdefault("securityContext", {}).update(runAsUser=uid, fsGroup=uid)


def review(pod: Json, namespace: Json, image: str) -> Json:
    """Returns the `response` of an AdmissionReview, without its `uid`."""
    try:
        uid = assigned_uid(namespace)
        if uid is not None:
            assign_identity(pod["spec"], uid)
    except Refusal as refusal:
        return {"allowed": False, "status": {"code": 403, "message": str(refusal)}}

    inject_mesh(pod, image, MESH_UID if uid is None else uid)
    patch = [
        {"op": "add", "path": f"/{part}", "value": pod[part]}
        for part in ("metadata", "spec")
    ]
    encoded = base64.b64encode(json.dumps(patch).encode()).decode()
    return {"allowed": True, "patchType": "JSONPatch", "patch": encoded}


class Webhook(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int, pki: Path, api: str, image: str) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.api = api
        self.image = image
        self.token = (pki / "tokens.csv").read_text().split(",")[0]
        self.api_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.api_tls.load_verify_locations(pki / "ca.crt")

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pki / "server.crt", pki / "server.key")
        # Each connection's thread does its own handshake, so none waits for another.
        self.socket = tls.wrap_socket(
            self.socket, server_side=True, do_handshake_on_connect=False
        )

    def read_namespace(self, name: str) -> Json:
        request = urllib.request.Request(
            f"{self.api}/api/v1/namespaces/{name}",
            headers={"Authorization": f"Bearer {self.token}"},
        )
        with urllib.request.urlopen(request, timeout=20, context=self.api_tls) as reply:
            return json.load(reply)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Webhook

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        request = json.loads(self.rfile.read(length))["request"]
        namespace = self.server.read_namespace(request["namespace"])
        response = review(request["object"], namespace, self.server.image)
        reply = {
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "response": {"uid": request["uid"], **response},
        }
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument(
        "--pki", type=Path, required=True, help="the sandbox's certificates"
    )
    parser.add_argument("--api", required=True, help="the API server's URL")
    parser.add_argument("--image", required=True, help="an image with /bin/busybox")
    options = parser.parse_args()
    Webhook(options.port, options.pki, options.api, options.image).serve_forever()


if __name__ == "__main__":
    main()
