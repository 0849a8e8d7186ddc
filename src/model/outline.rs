//! The few facts by which controllers search the cached resources, so that a search parses only what it finds.

use jiff::Timestamp;
use kube::api::DynamicObject;

use super::{labels, metadata::HasMetadata, phase::Phase};

/// A fact that a kind does not have, or that is malformed, is `None`, `false` or empty.
#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    pub namespace: String,
    pub name: String,
    pub id: String,
    pub created_at: Option<Timestamp>,
    pub cluster_name: Option<String>,
    pub store_name: Option<String>,
    pub is_schedule: bool,
    pub is_continuous: bool,
    /// The policy that made the resource.
    pub policy: Option<String>,
    /// For a run, the name of its schedule.
    pub schedule: Option<String>,
    /// For a run, what tells its schedule from an earlier one of that name.
    pub schedule_id: Option<String>,
    pub phase: Option<Phase>,
    /// Whether a backup has started, a schedule has made a run, or a user has a Secret.
    pub has_begun: bool,
}

impl Outline {
    pub fn of(resource: &DynamicObject) -> Self {
        let spec = &resource.data["spec"];
        let status = &resource.data["status"];
        let created_at = resource.metadata.creation_timestamp.as_ref();
        let has_begun = ["startTime", "lastScheduleTime", "secretName"]
            .iter()
            .any(|field| !status[field].is_null());

        Self {
            namespace: resource.namespace().into(),
            name: resource.name().into(),
            id: resource.id().into(),
            created_at: created_at.map(|time| time.0),
            cluster_name: spec["clusterName"].as_str().map(String::from),
            store_name: spec["storeName"].as_str().map(String::from),
            is_schedule: spec["schedule"].is_string(),
            is_continuous: spec["continuous"].is_object(),
            policy: resource.label(labels::POLICY).map(String::from),
            schedule: resource.label(labels::SCHEDULE).map(String::from),
            schedule_id: resource.label(labels::SCHEDULE_ID).map(String::from),
            phase: Phase::of(resource),
            has_begun,
        }
    }

    pub fn is_of_cluster(&self, name: &str) -> bool {
        self.cluster_name.as_deref() == Some(name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn outline(resource: Value) -> Outline {
        Outline::of(&serde_json::from_value(resource).unwrap())
    }

    #[test]
    fn each_fact_is_taken_from_its_own_field() {
        let found = outline(json!({
            "metadata": {
                "namespace": "shop",
                "name": "nightly",
                "creationTimestamp": "2026-03-01T03:00:00Z",
                "annotations": {labels::ID: "7"},
                "labels": {labels::POLICY: "gold", labels::SCHEDULE: "weekly", labels::SCHEDULE_ID: "3"},
            },
            "spec": {"clusterName": "orders", "storeName": "vault", "schedule": "0 3 * * *", "continuous": {}},
            "status": {"phase": "Scheduled", "lastScheduleTime": "2026-03-02T03:00:00Z"},
        }));

        let expected = Outline {
            namespace: "shop".into(),
            name: "nightly".into(),
            id: "7".into(),
            created_at: Some("2026-03-01T03:00:00Z".parse().unwrap()),
            cluster_name: Some("orders".into()),
            store_name: Some("vault".into()),
            is_schedule: true,
            is_continuous: true,
            policy: Some("gold".into()),
            schedule: Some("weekly".into()),
            schedule_id: Some("3".into()),
            phase: Some(Phase::Scheduled),
            has_begun: true,
        };
        assert_eq!(found, expected);
    }

    #[test]
    fn a_malformed_resource_has_no_facts() {
        let spec = json!({"clusterName": 1, "schedule": [], "continuous": "yes"});
        let found = outline(json!({"metadata": {}, "spec": spec, "status": "fine"}));
        assert_eq!(found, Outline::default());
    }
}
