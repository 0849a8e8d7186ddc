//! What a tenant might put in a pod.

use fastrand::Rng;
use serde_json::{Value, json};

/// Where in a spec each goes, and the field that a refusal must name.
pub fn forbidden_parts() -> Vec<(&'static str, Value, &'static str)> {
    let security = |context: Value| json!({"securityContext": context});
    vec![
        ("spec", json!({"hostNetwork": true}), "hostNetwork"),
        ("spec", json!({"hostPID": true}), "hostPID"),
        ("spec", json!({"hostIPC": true}), "hostIPC"),
        (
            "spec",
            json!({"runtimeClassName": "lenders"}),
            "runtimeClassName",
        ),
        (
            "spec",
            json!({"resourceClaims": [{"name": "c", "resourceClaimName": "lenders"}]}),
            "resourceClaims",
        ),
        (
            "spec",
            json!({"fieldOfTheFuture": {"on": 1}}),
            "fieldOfTheFuture",
        ),
        (
            "spec",
            security(json!({"sysctls": [{"name": "kernel.msgmax", "value": "1"}]})),
            "sysctls",
        ),
        (
            "spec",
            security(json!({"seccompProfile": {"type": "Unconfined"}})),
            "seccompProfile",
        ),
        (
            "spec",
            security(json!({"windowsOptions": {"hostProcess": true}})),
            "windowsOptions",
        ),
        (
            "container",
            security(json!({"privileged": true})),
            "privileged",
        ),
        (
            "container",
            security(json!({"capabilities": {"add": ["CHOWN", "SYS_ADMIN"]}})),
            "capabilities.add",
        ),
        (
            "container",
            security(json!({"procMount": "Unmasked"})),
            "procMount",
        ),
        (
            "container",
            security(json!({"seLinuxOptions": {"type": "spc_t"}})),
            "seLinuxOptions.type",
        ),
        (
            "container",
            security(
                json!({"appArmorProfile": {"type": "Localhost", "localhostProfile": "lenders"}}),
            ),
            "appArmorProfile",
        ),
        (
            "container",
            json!({"ports": [{"containerPort": 80, "hostPort": 80}]}),
            "hostPort",
        ),
        (
            "container",
            json!({"livenessProbe": {"httpGet": {"host": "lenders", "port": 80}}}),
            "httpGet.host",
        ),
        (
            "container",
            json!({"lifecycle": {"preStop": {"tcpSocket": {"host": "lenders", "port": 80}}}}),
            "tcpSocket.host",
        ),
        (
            "container",
            json!({"volumeDevices": [{"name": "v", "devicePath": "/d"}]}),
            "volumeDevices",
        ),
        ("volume", json!({"hostPath": {"path": "/"}}), "hostPath"),
        ("volume", json!({"csi": {"driver": "lenders"}}), "csi"),
        (
            "volume",
            json!({"nfs": {"server": "lenders", "path": "/"}}),
            "nfs",
        ),
        (
            "volume",
            json!({"projected": {"sources": [{"clusterTrustBundle": {"name": "lenders", "path": "p"}}]}}),
            "clusterTrustBundle",
        ),
    ]
}

/// Each names something `lenders`, as a tenant might in the hope that the lender has it.
pub fn allowed_parts() -> Vec<(&'static str, Value)> {
    let named = json!({"name": "lenders"});
    let key = json!({"name": "lenders", "key": "k"});
    vec![
        ("spec", json!({"imagePullSecrets": [named]})),
        (
            "spec",
            json!({"serviceAccountName": "lenders", "serviceAccount": "lenders", "automountServiceAccountToken": true}),
        ),
        (
            "spec",
            json!({"priorityClassName": "lenders", "priority": 1000}),
        ),
        (
            "spec",
            json!({"schedulerName": "lenders", "nodeSelector": {"pool": "lenders"}}),
        ),
        (
            "spec",
            json!({"tolerations": [{"key": "lenders", "operator": "Exists"}]}),
        ),
        ("spec", json!({"terminationGracePeriodSeconds": 0})),
        (
            "container",
            json!({"envFrom": [{"secretRef": named}, {"configMapRef": named}]}),
        ),
        (
            "container",
            json!({"env": [{"name": "A", "valueFrom": {"secretKeyRef": key}}, {"name": "B", "valueFrom": {"configMapKeyRef": key}}]}),
        ),
        ("volume", json!({"secret": {"secretName": "lenders"}})),
        ("volume", json!({"configMap": named})),
        (
            "volume",
            json!({"projected": {"sources": [{"secret": named}, {"configMap": named}]}}),
        ),
        (
            "volume",
            json!({"projected": {"sources": [{"serviceAccountToken": {"path": "t", "audience": "lenders"}}]}}),
        ),
        (
            "volume",
            json!({"persistentVolumeClaim": {"claimName": "lenders"}}),
        ),
        (
            "volume",
            json!({"ephemeral": {"volumeClaimTemplate": {"spec": {"volumeName": "lenders"}}}}),
        ),
    ]
}

pub fn add_part(spec: &mut Value, random: &mut Rng, place: &str, part: &Value) {
    let target = match place {
        "spec" => spec,
        "container" if random.bool() => &mut spec["containers"][0],
        "container" => &mut spec["initContainers"][0],
        _ => {
            let volumes = spec["volumes"].as_array_mut().unwrap();
            volumes.push(json!({"name": format!("v{}", volumes.len())}));
            volumes.last_mut().unwrap()
        }
    };
    json_patch::merge(target, part);
}
