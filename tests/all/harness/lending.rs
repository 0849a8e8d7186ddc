//! An installation whose binding runs pods in the sandbox's lender. In both clusters its workers have
//! the rights that are shipped, and no more.
//!
//! Tests share the lender. Each binds it under a name and a cluster ID of its own.

use std::process::Command;

use serde_json::{Value, json};

use super::{
    Json, Kube, Line, Tapestry, free_port, merged, run, sandbox, try_run, until, variable,
};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");

pub struct Lending {
    /// The API's process. Its `kube` and `kubectl` are the host's administrator's.
    pub tapestry: Tapestry,
    pub workers: Tapestry,
    /// The lender, as its administrator.
    pub lender: Kube,
    pub lender_kubeconfig: String,
    /// The binding's name.
    pub name: String,
    /// Its REST path.
    pub path: String,
    /// The binding's own kubeconfig.
    kubeconfig: Value,
}

impl Lending {
    /// `more` is merged into the binding's spec.
    pub async fn start(more: Value) -> Self {
        Self::with(&[], more).await
    }

    /// Both processes have the `settings`.
    pub async fn with(settings: &[(&str, &str)], more: Value) -> Self {
        let settings = [settings, &[("TAPESTRY_COMPONENTS", "api")]].concat();
        let lending = Self::prepare(Tapestry::with(&settings).await).await;
        lending.bind(more).await;
        lending
    }

    /// Does not take `NODES_IN_USE`.
    pub async fn unshared(more: Value) -> Self {
        let tapestry = Tapestry::unshared(&[("TAPESTRY_COMPONENTS", "api")]).await;
        let lending = Self::prepare(tapestry).await;
        lending.bind(more).await;
        lending
    }

    /// The binding is made with kubectl, so that an edit with kubectl is not put back.
    pub async fn through_kubectl() -> Self {
        let lending = Self::prepare(Tapestry::with(&[("TAPESTRY_COMPONENTS", "api")]).await).await;
        let (host, name) = (&lending.tapestry.kube, &lending.name);
        let namespace = lending.tapestry.own_namespace();
        let secret = json!({
            "metadata": {"name": name},
            "stringData": {"kubeconfig": lending.kubeconfig.to_string()},
        });
        let secrets = format!("/api/v1/namespaces/{namespace}/secrets");
        host.create(&secrets, secret).await;

        let spec = lending.spec(json!({"secretRef": {"name": name, "namespace": namespace}}));
        let binding = json!({
            "apiVersion": "cloud.tencent.com/v1beta1",
            "kind": "ClusterBinding",
            "metadata": {"name": name},
            "spec": spec,
        });
        let created = lending
            .tapestry
            .kubectl("create -f -", &binding.to_string())
            .await;
        created.unwrap();
        let resource = format!("/apis/cloud.tencent.com/v1beta1/clusterbindings/{name}");
        let is_lending = |binding: &Value| binding.condition("PodsReady")["reason"] == "Lending";
        host.until(&resource, "it lends", is_lending).await;
        lending
    }

    /// The binding reaches the lender through the line.
    pub async fn over_a_line(more: Value) -> (Self, Line) {
        let tapestry = Tapestry::with(&[("TAPESTRY_COMPONENTS", "api")]).await;
        let mut lending = Self::prepare(tapestry).await;
        let server = &mut lending.kubeconfig["clusters"][0]["cluster"]["server"];
        let line = Line::to(server.text()).await;
        *server = json!(line.url);
        lending.bind(more).await;
        (lending, line)
    }

    async fn prepare(tapestry: Tapestry) -> Self {
        let lender_kubeconfig = sandbox(&["lender"]).await;
        let lender = Kube::at(&lender_kubeconfig).await;
        let kubeconfig = grant_in_lender(&lender, &lender_kubeconfig).await;

        tapestry.kube.namespace(&tapestry.own_namespace()).await;
        apply(
            &tapestry.variables["KUBECONFIG"],
            &chart_rights(&tapestry).await,
        )
        .await;
        let manager = account_kubeconfig(&tapestry, "manager").await;
        let port = free_port().to_string();
        let settings = [
            ("TAPESTRY_COMPONENTS", "workers"),
            ("KUBECONFIG", &manager),
            ("TAPESTRY_KUBELET_IP", &variable("SANDBOX_HUB")),
            ("TAPESTRY_KUBELET_PORT", &port),
            ("TAPESTRY_KUBELET_CERTIFICATE", "host"),
        ];
        let mut workers = tapestry.replica(&settings).await;
        workers.kube = tapestry.kube.clone();

        let name = tapestry.prefix.clone();
        let lending = Self {
            path: format!("/clusterbindings/{name}"),
            tapestry,
            workers,
            lender,
            lender_kubeconfig,
            name,
            kubeconfig,
        };
        lending.lend(&lending.tapestry.namespace).await;
        lending
    }

    /// Lends a namespace, and makes the host's of that name.
    pub async fn lend(&self, namespace: &str) {
        let manifest = std::fs::read_to_string(format!("{DEPLOY}/lent-namespace.yaml")).unwrap();
        let manifest = manifest
            .replace("team-a", namespace)
            .replace("my-cluster", &self.name);
        apply(&self.lender_kubeconfig, &manifest).await;

        let host = &self.tapestry.kube;
        host.namespace(namespace).await;
        let account = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
        host.until_exists(&account).await;
        // Until its use is known, a quota refuses everything.
        let quota = format!("/api/v1/namespaces/{namespace}/resourcequotas/lent");
        let is_counted = |quota: &Value| quota["status"]["used"]["pods"].is_string();
        self.lender
            .until(&quota, "the quota counts", is_counted)
            .await;
    }

    fn spec(&self, more: Value) -> Value {
        let spec = json!({
            "mountNamespace": "tapestry",
            "clusterID": self.name,
            "pods": {"namespaces": [self.tapestry.namespace], "priorityClassName": "tapestry-guest"},
        });
        merged(spec, more)
    }

    async fn bind(&self, more: Value) {
        let body = json!({"spec": self.spec(more), "kubeconfig": self.kubeconfig.to_string()});
        self.tapestry.done("PUT", &self.path, body).await;
        self.until_pods_ready_is("Lending").await;
    }

    /// Waits until `PodsReady` has this reason, and returns the binding.
    pub async fn until_pods_ready_is(&self, reason: &str) -> Value {
        let has_reason = |binding: &Value| binding.condition("PodsReady")["reason"] == reason;
        let what = format!("PodsReady has the reason {reason}");
        self.tapestry.until(&self.path, &what, has_reason).await
    }

    /// The Kubernetes path that lists the binding's objects of a collection.
    pub fn labelled(&self, collection: &str) -> String {
        format!(
            "{collection}?labelSelector=tapestry.io/cluster-binding%3D{}",
            self.name
        )
    }

    /// The name of the virtual Node of `physical`.
    pub async fn virtual_node(&self, physical: &str) -> String {
        let path = format!(
            "{},tapestry.io/physical-node-name%3D{physical}",
            self.labelled("/api/v1/nodes")
        );
        let list = async || self.tapestry.kube.names(&path).await;
        until("the node is mirrored", list, |names| names.len() == 1)
            .await
            .remove(0)
    }

    /// Another API process, with only the rights that the chart gives it.
    pub async fn restricted_api(&self) -> Tapestry {
        let kubeconfig = account_kubeconfig(&self.tapestry, "api").await;
        self.tapestry.replica(&[("KUBECONFIG", &kubeconfig)]).await
    }

    /// Deletes the tenant's namespace and then the binding, which must leave nothing in either cluster.
    pub async fn unbind(&self) {
        let (tapestry, namespace) = (&self.tapestry, &self.tapestry.namespace);
        let everything =
            "delete deployments,statefulsets,daemonsets,cronjobs,jobs,pods,pvc --all --wait=false";
        tapestry.kubectl(everything, "").await.unwrap();
        tapestry.delete(&self.path).await;

        for collection in [
            "/api/v1/nodes",
            "/api/v1/persistentvolumes",
            "/apis/storage.k8s.io/v1/storageclasses",
        ] {
            let left = tapestry.kube.names(&self.labelled(collection)).await;
            assert_eq!(left, [""; 0], "{collection}");
        }
        tapestry.kube.gone(&tapestry.core("pods")).await;
        for kind in [
            "pods",
            "configmaps",
            "secrets",
            "services",
            "persistentvolumeclaims",
        ] {
            let path = self.labelled(&format!("/api/v1/namespaces/{namespace}/{kind}"));
            assert_eq!(self.lender.names(&path).await, [""; 0], "{kind}");
        }
    }
}

impl Drop for Lending {
    /// A test that fails must not leave its pods running.
    fn drop(&mut self) {
        self.workers.kill();
        let selector = format!("tapestry.io/lent-to={}", self.name);
        Command::new("kubectl")
            .args(["--kubeconfig", &self.lender_kubeconfig])
            .args(["delete", "namespaces", "--wait=false", "-l", &selector])
            .output()
            .ok();
    }
}

async fn apply(kubeconfig: &str, manifest: &str) {
    let arguments = [
        "--kubeconfig",
        kubeconfig,
        "apply",
        "--server-side",
        "-f",
        "-",
    ];
    try_run("kubectl", &arguments, manifest).await.unwrap();
}

/// Gives a kubeconfig with the shipped rights. Two tests that apply them at once would collide.
async fn grant_in_lender(lender: &Kube, kubeconfig: &str) -> Value {
    let lock = std::fs::File::create(format!("{kubeconfig}.lock")).unwrap();
    let _lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock))
        .await
        .unwrap();
    let rights = std::fs::read_to_string(format!("{DEPLOY}/lender-rbac.yaml")).unwrap();
    apply(kubeconfig, &rights).await;
    lender.least_privilege(kubeconfig).await
}

async fn chart_rights(tapestry: &Tapestry) -> String {
    let chart = format!("{DEPLOY}/helm/tapestry");
    let values = "image.repository=unused,manager.pods.enabled=true,\
        manager.pods.kubelet.enabled=true,manager.pods.kubelet.certificate=host";
    let arguments = [
        "template",
        "tapestry",
        &chart,
        "--namespace",
        &tapestry.own_namespace(),
        "--set",
        values,
        "--show-only=templates/rbac-*.yaml",
    ];
    run("helm", &arguments).await
}

/// Makes the chart's service account of a component, and gives the path of a kubeconfig for it.
async fn account_kubeconfig(tapestry: &Tapestry, component: &str) -> String {
    let accounts = format!(
        "/api/v1/namespaces/{}/serviceaccounts",
        tapestry.own_namespace()
    );
    let name = format!("tapestry-{component}");
    tapestry
        .kube
        .create(&accounts, json!({"metadata": {"name": name}}))
        .await;
    let request = json!({"spec": {"expirationSeconds": 7200}});
    let issued = tapestry
        .kube
        .create(&format!("{accounts}/{name}/token"), request)
        .await;

    let text = std::fs::read_to_string(&tapestry.variables["KUBECONFIG"]).unwrap();
    let mut file: Value = serde_json::from_str(&text).unwrap();
    file["users"][0]["user"] = json!({"token": issued["status"]["token"]});
    let path = format!(
        "{}/{}-{component}.kubeconfig",
        variable("SANDBOX_STATE"),
        tapestry.prefix
    );
    std::fs::write(&path, file.to_string()).unwrap();
    path
}
