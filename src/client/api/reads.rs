//! Reads resources and lists.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{request::Request, send::Api};
use crate::{
    client::{
        error::Result,
        resource::{Resource, Typed, read},
    },
    model::{
        kind::{Key, Kind},
        object::Spec,
        operation::Operation,
        problem_code::ProblemCode,
        replies::Page,
    },
};

const LARGEST_PAGE: usize = 1000;
const RECENT_OPERATIONS: usize = 100;

pub struct Listed<T> {
    pub items: Vec<T>,
    /// Whether there were more items than were asked for.
    pub is_cut: bool,
}

impl Api {
    pub async fn fetch<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        read(&self.send(request).await?.body)
    }

    pub async fn get(&self, key: &Key) -> Result<Resource> {
        let reply = self.send(&Request::resource(key)).await?;
        let mut resource = Resource::new(key.kind, reply.body);
        resource.etag = reply.etag;
        Ok(resource)
    }

    /// `None` if there is no such resource.
    pub async fn find(&self, key: &Key) -> Result<Option<Resource>> {
        match self.get(key).await {
            Err(error) if error.has_code(ProblemCode::NotFound) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Follows the pages of a list, until it has `limit` items.
    pub async fn list<T: DeserializeOwned>(
        &self,
        request: Request,
        limit: usize,
    ) -> Result<Listed<T>> {
        let mut items = Vec::new();
        let mut page_token = None;
        loop {
            let size = LARGEST_PAGE.min(limit - items.len());
            let request = request.clone().with("pageSize", size);
            let page: Page<T> = self
                .fetch(&request.with_any("pageToken", page_token))
                .await?;

            items.extend(page.items);
            page_token = page.next_page_token;
            if page_token.is_none() || items.len() >= limit {
                return Ok(Listed {
                    items,
                    is_cut: page_token.is_some(),
                });
            }
        }
    }

    pub async fn list_resources(&self, kind: Kind, request: Request) -> Result<Vec<Resource>> {
        let listed: Listed<Value> = self.list(request, usize::MAX).await?;
        let items = listed.items.into_iter();
        Ok(items.map(|json| Resource::new(kind, json)).collect())
    }

    /// Those that the caller may see.
    pub async fn namespaces(&self) -> Result<Vec<String>> {
        let page: Page<Value> = self.fetch(&Request::at(&["namespaces"])).await?;
        page.items.iter().map(|item| read(&item["name"])).collect()
    }

    /// The newest first. Older ones than these are of no use in telling how a resource stands.
    pub async fn recent_operations(&self, key: &Key) -> Result<Vec<Operation>> {
        let request = Request::history("operations", key);
        Ok(self.list(request, RECENT_OPERATIONS).await?.items)
    }

    /// The backups, restores or users of one cluster. One whose spec cannot be read is left out.
    pub async fn list_of_cluster<S: Spec>(&self, cluster: &Key) -> Result<Vec<Typed<S>>> {
        let request = Request::collection(S::KIND, Some(&cluster.namespace));
        let request = request.with("clusterName", &cluster.name);
        let resources = self.list_resources(S::KIND, request).await?;
        Ok(resources.iter().flat_map(Resource::typed).collect())
    }
}
