//! The Secret that a Job mounts to learn its task.

use k8s_openapi::api::core::v1::Secret;

use crate::{
    etcd::job::request::JobRequest,
    k8s::owner::{Owner, secret_data},
};

pub fn task_secret(owner: &Owner, request: &JobRequest) -> Secret {
    // A task has only text, flags and lists, which always serialize.
    let task = serde_json::to_vec(&request.task).unwrap_or_default();
    Secret {
        metadata: owner.metadata(&request.name),
        data: Some(secret_data([("task.json", &task)])),
        ..Secret::default()
    }
}
