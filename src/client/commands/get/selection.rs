//! The resources that a `get` is about.

use crate::{
    client::{
        api::{Api, Request},
        error::{Error, Result},
        resource::Resource,
    },
    model::{
        kind::{Key, Kind},
        selector::Term,
    },
};

pub struct Selection {
    pub kinds: Vec<Kind>,
    /// If there are none, every resource of the kinds is meant.
    pub keys: Vec<Key>,
    /// `None` for all.
    pub namespace: Option<String>,
    pub selector: Option<String>,
    /// The selector, parsed.
    pub terms: Vec<Term>,
}

impl Selection {
    /// A named resource that does not exist is left out.
    pub async fn read(&self, api: &Api) -> Result<Vec<Resource>> {
        let mut resources = Vec::new();
        for key in &self.keys {
            resources.extend(api.find(key).await?);
        }
        if self.keys.is_empty() {
            for kind in &self.kinds {
                resources.extend(self.list(api, *kind).await?);
            }
        }
        resources.retain(|resource| self.includes(resource));
        Ok(resources)
    }

    async fn list(&self, api: &Api, kind: Kind) -> Result<Vec<Resource>> {
        if kind != Kind::Secret {
            let request = Request::collection(kind, self.namespace.as_deref());
            let request = request.with_any("labelSelector", self.selector.as_ref());
            return api.list_resources(kind, request).await;
        }

        // Secrets have no list of all namespaces, and no selector.
        let namespaces = match &self.namespace {
            Some(namespace) => vec![namespace.clone()],
            None => api.namespaces().await?,
        };
        let mut secrets = Vec::new();
        for namespace in namespaces {
            let request = Request::collection(kind, Some(&namespace));
            secrets.extend(api.list_resources(kind, request).await?);
        }
        Ok(secrets)
    }

    pub fn check_found(&self, resources: &[Resource]) -> Result {
        let is_missing = |key: &&Key| resources.iter().all(|resource| resource.key != **key);
        let missing = self.keys.iter().filter(is_missing);
        Error::all(
            missing
                .map(|key| Error::refused(format!("{key} was not found")))
                .collect(),
        )
    }

    pub fn includes(&self, resource: &Resource) -> bool {
        let key = &resource.key;
        if !self.keys.is_empty() {
            return self.keys.contains(key);
        }
        let is_elsewhere = key.kind.is_namespaced()
            && self
                .namespace
                .as_ref()
                .is_some_and(|own| *own != key.namespace);
        let labels = resource.labels();
        let has_labels = self.terms.iter().all(|term| term.matches(&labels));
        self.kinds.contains(&key.kind) && !is_elsewhere && has_labels
    }
}
