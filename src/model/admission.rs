//! Turns a manifest into what is stored, or says what is wrong with it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    backup::EtcdBackupSpec,
    binding::{ClusterBindingSpec, SecretRef},
    cluster::EtcdClusterSpec,
    crd,
    fault::{Faults, child},
    kind::{Key, Kind},
    kubeconfig,
    marks::{self, Labels},
    object::{Spec, to_json},
    policy::Policy,
    restore::EtcdRestoreSpec,
    schema,
    shape::Shape,
    text,
};

/// Kubernetes allows 256 KiB of annotations, and Tapestry needs some of that.
const MOST_ANNOTATION_BYTES: usize = 128 << 10;
/// Fields of `metadata` that servers set. They are ignored, so that a reply can be sent back.
const SERVER_SET: [&str; 12] = [
    "id",
    "origin",
    "uid",
    "generation",
    "resourceVersion",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "finalizers",
    "ownerReferences",
    "selfLink",
];

/// What a user may say of a resource besides its spec.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MetadataInput {
    /// The resource's name: at most 63 characters, or 35 for an etcd cluster. A POST needs it.
    pub name: Option<String>,
    /// If given, it must be the namespace in the path. A binding's is ignored.
    pub namespace: Option<String>,
    /// Labels. Those that begin with `tapestry.io/` are Tapestry's, and are ignored.
    #[schemars(transform = text::label_value)]
    pub labels: Labels,
    /// Annotations. Those that begin with `tapestry.io/` are Tapestry's, and are ignored.
    pub annotations: Labels,
}

/// A manifest that passed, with its defaults filled in.
pub struct Manifest {
    pub name: String,
    pub labels: Labels,
    pub annotations: Labels,
    pub spec: Value,
    /// A binding's inline kubeconfig, reduced to the chosen context.
    pub kubeconfig: Option<String>,
}

pub struct Admission {
    pub policy: Policy,
    metadata: Shape,
    specs: BTreeMap<Kind, Shape>,
}

impl Admission {
    pub fn new(policy: Policy) -> Result<Self, serde_json::Error> {
        let shape = |kind| {
            Ok((
                kind,
                Shape::deserialize(schema::structural(kind, &policy).0)?,
            ))
        };
        let specs = Kind::CUSTOM
            .into_iter()
            .map(shape)
            .collect::<Result<_, serde_json::Error>>()?;
        Ok(Self {
            metadata: Shape::deserialize(schema::whole::<MetadataInput>())?,
            specs,
            policy,
        })
    }

    /// `key` is what the request's path says; its name is empty when the path has none.
    /// `old` is the spec that the manifest replaces.
    pub fn admit(&self, key: &Key, body: Value, old: Option<&Value>) -> Result<Manifest, Faults> {
        let Value::Object(mut body) = body else {
            return Err(Faults::one("", "must be an object with metadata and spec"));
        };
        let mut faults = Faults::default();
        let mut take = |field| body.remove(field).filter(|value| !value.is_null());
        for (field, wanted) in [
            ("apiVersion", key.kind.api_version()),
            ("kind", key.kind.name()),
        ] {
            faults.require(
                take(field).is_none_or(|given| given == wanted),
                &child("", field),
                &format!("must be {wanted} on this route"),
            );
        }
        take("status");
        let metadata = self.metadata(key, take("metadata").unwrap_or(json!({})), &mut faults);
        let name = metadata.name.unwrap_or_default();
        let Some(mut spec) = take("spec") else {
            return Err(Faults::one("/spec", "is required"));
        };
        let inline = if key.kind == Kind::ClusterBinding {
            take("kubeconfig")
        } else {
            None
        };
        let kubeconfig = inline
            .and_then(|inline| self.inline_kubeconfig(&inline, &name, &mut spec, &mut faults));
        for field in body.keys() {
            faults.add(
                &child("", field),
                "is not a known field; a manifest has metadata and spec",
            );
        }
        self.spec(key.kind, &mut spec, old, &mut faults);
        faults.into_result()?;
        Ok(Manifest {
            name,
            labels: metadata.labels,
            annotations: metadata.annotations,
            spec,
            kubeconfig,
        })
    }

    fn metadata(&self, key: &Key, mut given: Value, faults: &mut Faults) -> MetadataInput {
        if let Some(fields) = given.as_object_mut() {
            fields.retain(|field, _| !SERVER_SET.contains(&field.as_str()));
        }
        self.metadata.conform(&mut given, "/metadata", faults);
        let mut metadata = MetadataInput::deserialize(given).unwrap_or_default();
        let name = metadata.name.get_or_insert_with(|| key.name.clone());
        faults.require(
            key.name.is_empty() || *name == key.name,
            "/metadata/name",
            "differs from the name in the path",
        );
        check_name(key.kind, name, faults);
        let same_namespace = !key.kind.is_namespaced()
            || metadata
                .namespace
                .as_ref()
                .is_none_or(|given| *given == key.namespace);
        faults.require(
            same_namespace,
            "/metadata/namespace",
            "differs from the namespace in the path",
        );
        for (map, pointer) in [
            (&mut metadata.labels, "/metadata/labels"),
            (&mut metadata.annotations, "/metadata/annotations"),
        ] {
            map.retain(|key, _| !marks::is_reserved(key));
            text::check_keys(map, pointer, faults);
            let bytes: usize = map.iter().map(|(key, value)| key.len() + value.len()).sum();
            faults.require(
                bytes <= MOST_ANNOTATION_BYTES,
                pointer,
                "may hold at most 128 KiB",
            );
        }
        metadata
    }

    fn inline_kubeconfig(
        &self,
        inline: &Value,
        binding: &str,
        spec: &mut Value,
        faults: &mut Faults,
    ) -> Option<String> {
        let fields = spec.as_object_mut()?;
        let own = to_json(&SecretRef::for_inline_kubeconfig(binding, &self.policy));
        let other = fields
            .insert("secretRef".into(), own.clone())
            .filter(|given| !given.is_null() && *given != own);
        faults.require(
            other.is_none(),
            "/spec/secretRef",
            "cannot be given together with kubeconfig; leave it out, or set it to null",
        );
        let context = fields.get("context").and_then(Value::as_str);
        let vetted = inline
            .as_str()
            .ok_or("must be the kubeconfig's text, as a string".to_owned());
        let vetted = vetted.and_then(|text| {
            kubeconfig::vet(
                text.as_bytes(),
                context,
                self.policy.allow_insecure_kubeconfigs,
            )
        });
        vetted
            .map(|vetted| vetted.text)
            .map_err(|error| faults.add("/kubeconfig", error))
            .ok()
    }

    fn spec(&self, kind: Kind, spec: &mut Value, old: Option<&Value>, faults: &mut Faults) {
        // The default version may have moved on since the resource was made.
        for parent in ["", "/clusterTemplate"] {
            let kept = old.and_then(|old| old.pointer(parent)?.get("version"));
            if let (Some(Value::Object(fields)), Some(kept)) = (spec.pointer_mut(parent), kept)
                && fields.get("version").is_none_or(Value::is_null)
            {
                fields.insert("version".into(), kept.clone());
            }
        }
        let before = faults.0.len();
        if let Some(shape) = self.specs.get(&kind) {
            shape.conform(spec, "/spec", faults);
        }
        match kind {
            _ if faults.0.len() > before => {}
            Kind::ClusterBinding => self.check::<ClusterBindingSpec>(spec, old, faults),
            Kind::EtcdCluster => self.check::<EtcdClusterSpec>(spec, old, faults),
            Kind::EtcdBackup => self.check::<EtcdBackupSpec>(spec, old, faults),
            Kind::EtcdRestore => self.check::<EtcdRestoreSpec>(spec, old, faults),
            Kind::Secret => {}
        }
    }

    fn check<S: Spec>(&self, spec: &Value, old: Option<&Value>, faults: &mut Faults) {
        match S::deserialize(spec) {
            Ok(spec) => spec.check(
                old.and_then(|old| S::deserialize(old).ok()).as_ref(),
                &self.policy,
                faults,
            ),
            Err(error) => faults.add("/spec", error.to_string()),
        }
    }
}

pub fn check_name(kind: Kind, name: &str, faults: &mut Faults) {
    let form = crd::name_form(kind);
    let start = if kind == Kind::EtcdCluster {
        "begin with a letter"
    } else {
        "begin and end with a letter or digit"
    };
    if name.is_empty() {
        faults.add("/metadata/name", "is required");
    } else if !form.fits(name) {
        faults.add(
            "/metadata/name",
            format!("must have at most {} lower-case letters, digits and hyphens, and {start}, such as {}", form.longest, form.example),
        );
    }
}
