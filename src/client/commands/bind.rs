//! `bind`: attaches a Kubernetes cluster, or gives a binding a new credential. Of the kubeconfig,
//! only one context's server, certificates and credential leave this machine.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use http::Method;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::{
    client::{
        api::Request,
        change::{Change, ChangeOptions, DryRun},
        error::{Error, Result},
        files, format,
        session::Session,
        terminal::say,
    },
    model::{
        kind::Kind,
        kubeconfig::{self, Vetted},
    },
};

const DEFAULT_MOUNT_NAMESPACE: &str = "tapestry";

#[derive(clap::Args)]
pub struct Bind {
    /// The binding. If it exists, it gets the new credential, and keeps what no flag names
    name: String,
    /// The cluster's kubeconfig, or - for standard input. The files that it names are read too
    #[arg(long, value_name = "FILE")]
    kubeconfig: PathBuf,
    /// The kubeconfig's context; the default is its current one. Tapestry's own goes before `bind`
    #[arg(long = "context", value_name = "CONTEXT")]
    kube_context: Option<String>,
    /// The namespace in the bound cluster for Tapestry's workloads. The default is tapestry
    #[arg(long, value_name = "NAMESPACE")]
    mount_namespace: Option<String>,
    /// Mirror only the nodes that have these labels
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = parse_label)]
    node_selector: Vec<(String, String)>,
    /// Let these namespaces place etcd there; * stands for all
    #[arg(
        long = "allow-namespace",
        value_name = "NAMESPACE",
        value_delimiter = ','
    )]
    allowed_namespaces: Vec<String>,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    options: ChangeOptions,
}

fn parse_label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("it must be KEY=VALUE")?;
    Ok((key.trim().into(), value.trim().into()))
}

impl Bind {
    pub async fn run(self, session: &Session) -> Result {
        let key = session.key(Kind::ClusterBinding, &self.name)?;
        let kubeconfig = self.read_kubeconfig()?;
        if let Some(end) = kubeconfig.expires_at {
            let end = format::time_and_distance(end, Timestamp::now());
            say(format!(
                "The credential ends at {end}; `bind` again replaces it"
            ));
        }

        let change = Change::begin(session, &self.options);
        let current = session.api.find(&key).await?;
        let old_spec = current.as_ref().map(|binding| &binding.json["spec"]);
        let mut body = json!({"spec": self.spec(old_spec), "kubeconfig": kubeconfig.text});
        let (request, outcome) = match current {
            Some(binding) => {
                let request = Request::resource(&key).method(Method::PATCH);
                (request.if_match(binding.etag), "configured")
            }
            None => {
                body["metadata"] = json!({"name": key.name});
                (
                    Request::collection(key.kind, None).method(Method::POST),
                    "created",
                )
            }
        };

        if self.dry_run.is_set() {
            return change.rehearse(&key, request.body(body), outcome).await;
        }
        change.make(&key, request.body(body), outcome).await
    }

    fn read_kubeconfig(&self) -> Result<Vetted> {
        // As for kubectl, a relative path starts at the kubeconfig's folder.
        let folder = self.kubeconfig.parent().unwrap_or(Path::new(""));
        let read_file = |path: &str| {
            let bytes = File::open(folder.join(path)).and_then(files::read_within_limit);
            bytes.map_err(|error| error.to_string())
        };
        let bytes = files::read(&self.kubeconfig)?;
        kubeconfig::flatten(&bytes, self.kube_context.as_deref(), &read_file)
            .map_err(|error| Error::refused(error).at(files::name_of(&self.kubeconfig)))
    }

    /// The whole spec of a new binding, or a merge patch of the `old` one.
    fn spec(&self, old: Option<&Value>) -> Value {
        let mut spec = match old {
            // Both were about the earlier kubeconfig.
            Some(_) => json!({"secretRef": null, "context": null}),
            None => json!({"mountNamespace": DEFAULT_MOUNT_NAMESPACE}),
        };
        if let Some(namespace) = &self.mount_namespace {
            spec["mountNamespace"] = json!(namespace);
        }
        if !self.allowed_namespaces.is_empty() {
            spec["allowedNamespaces"] = json!(self.allowed_namespaces);
        }
        if !self.node_selector.is_empty() {
            let mut selector = Map::new();
            let old_selector = old.and_then(|old| old["nodeSelector"].as_object());
            for key in old_selector.into_iter().flat_map(Map::keys) {
                selector.insert(key.clone(), Value::Null);
            }
            for (key, value) in &self.node_selector {
                selector.insert(key.clone(), json!(value));
            }
            spec["nodeSelector"] = selector.into();
        }
        spec
    }
}
