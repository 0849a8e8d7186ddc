//! What a tenant does with pods on virtual Nodes. A core path names an object in both clusters.

use serde_json::{Value, json};

use super::{Json, Lending, merged, try_run, until};

pub fn phase(pod: &Value) -> &str {
    pod["status"]["phase"].text()
}

pub fn is_ready(pod: &Value) -> bool {
    pod.condition("Ready")["status"] == "True"
}

/// A container that runs a shell script, and then waits for SIGTERM.
pub fn script_container(script: &str, more: Value) -> Value {
    let script = format!("trap 'exit 0' TERM\n{script}\nsleep 3600 & wait");
    let container =
        json!({"name": "main", "image": "sandbox.local/pause:1", "command": ["sh", "-c", script]});
    merged(container, more)
}

impl Lending {
    /// The spec of a pod that goes to this binding's nodes.
    pub fn pod_spec(&self, container: Value, more: Value) -> Value {
        let spec = json!({
            "containers": [container],
            "nodeSelector": {"tapestry.io/cluster-binding": self.name},
            "tolerations": [{"key": "tapestry.io/vnode", "operator": "Exists"}],
        });
        merged(spec, more)
    }

    pub fn pod_path(&self, name: &str) -> String {
        self.tapestry.core(&format!("pods/{name}"))
    }

    pub fn pods_of(&self, app: &str) -> String {
        self.tapestry
            .core(&format!("pods?labelSelector=app%3D{app}"))
    }

    /// The Kubernetes path of what `apps/v1` has, such as `deployments/NAME`.
    pub fn apps(&self, path: &str) -> String {
        format!(
            "/apis/apps/v1/namespaces/{}/{path}",
            self.tapestry.namespace
        )
    }

    /// The pod has the label `app=NAME`.
    pub async fn create_pod(&self, name: &str, spec: Value) {
        let pod = json!({"metadata": {"name": name, "labels": {"app": name}}, "spec": spec});
        self.tapestry
            .kube
            .create(&self.tapestry.core("pods"), pod)
            .await;
    }

    /// Makes a pod that runs `script`, and returns it once it is Ready.
    pub async fn run_pod(&self, name: &str, script: &str, more: Value) -> Value {
        self.create_pod(
            name,
            self.pod_spec(script_container(script, json!({})), more),
        )
        .await;
        self.until_pod(name, "is Ready", is_ready).await
    }

    /// Makes one of the `deployments`, `statefulsets` or `daemonsets`. Its pods have the label `app=NAME`.
    pub async fn create_app(&self, collection: &str, name: &str, pod_spec: Value, more: Value) {
        let spec = json!({
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod_spec},
        });
        let app = json!({"metadata": {"name": name}, "spec": merged(spec, more)});
        self.tapestry.kube.create(&self.apps(collection), app).await;
    }

    /// A StatefulSet whose pods have a claim of the lender's class at `/data`, and note each start there.
    pub async fn create_stateful_set(&self, name: &str, class: &str, replicas: u32, more: Value) {
        let mount = json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]});
        let container = script_container("echo started >>/data/starts", mount);
        let claim = json!({
            "metadata": {"name": "data"},
            "spec": {
                "storageClassName": format!("{}-{class}", self.name),
                "accessModes": ["ReadWriteOnce"],
                "resources": {"requests": {"storage": "1Gi"}},
            },
        });
        let spec = json!({
            "serviceName": name,
            "replicas": replicas,
            "podManagementPolicy": "Parallel",
            "volumeClaimTemplates": [claim],
        });
        self.create_app("statefulsets", name, self.pod_spec(container, more), spec)
            .await;
    }

    pub async fn until_pod(&self, name: &str, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        let what = format!("the pod {name} {what}");
        self.tapestry
            .kube
            .until(&self.pod_path(name), &what, check)
            .await
    }

    /// Waits until another pod than `old` has its name, and is Ready.
    pub async fn until_replaced(&self, old: &Value) -> Value {
        let is_new =
            |pod: &Value| is_ready(pod) && pod["metadata"]["uid"] != old["metadata"]["uid"];
        self.until_pod(old["metadata"]["name"].text(), "is replaced", is_new)
            .await
    }

    /// Waits until a host object has a warning that mentions `words`.
    pub async fn until_warned(&self, name: &str, words: &str) {
        let path = format!("events?fieldSelector=type%3DWarning,involvedObject.name%3D{name}");
        let what = format!("{name} has a warning with {words:?}");
        let events = self.tapestry.core(&path);
        self.tapestry
            .kube
            .until(&events, &what, |list| list.mentions(words))
            .await;
    }

    /// Runs a shell script in a pod, with `kubectl exec` on the host.
    pub async fn exec(&self, pod: &str, script: &str) -> Result<String, String> {
        let namespace = &self.tapestry.namespace;
        try_run(
            "kubectl",
            &["-n", namespace, "exec", pod, "--", "sh", "-c", script],
            "",
        )
        .await
    }

    pub async fn until_prints(&self, pod: &str, script: &str, expected: &str) {
        let what = format!("{script:?} prints {expected:?} in {pod}");
        let is_expected = |output: &Result<String, String>| output.as_deref() == Ok(expected);
        until(&what, async || self.exec(pod, script).await, is_expected)
            .await
            .unwrap();
    }
}
