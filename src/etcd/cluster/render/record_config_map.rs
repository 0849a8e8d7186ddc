//! The ConfigMap that holds the record, indented so that people can read it.

use k8s_openapi::api::core::v1::ConfigMap;

use crate::{
    etcd::cluster::{
        names::{Names, RECORD_KEY},
        record::Record,
    },
    k8s::owner::Owner,
    model::object::to_json,
};

pub fn record_config_map(owner: &Owner, names: &Names, record: &Record) -> ConfigMap {
    let text = format!("{:#}", to_json(record));
    ConfigMap {
        metadata: owner.metadata(&names.record()),
        data: Some([(RECORD_KEY.into(), text)].into()),
        ..ConfigMap::default()
    }
}
