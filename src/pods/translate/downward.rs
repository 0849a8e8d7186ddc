//! The downward API. A field that differs between the two pods is read from an annotation of the bound
//! pod, which holds the host's value. The kubelet then keeps the files up to date as it always does.

use k8s_openapi::api::core::v1::{DownwardAPIVolumeFile, ObjectFieldSelector, Pod, PodSpec};

use crate::{
    model::{
        labels::{self, Labels},
        metadata::HasMetadata,
        text,
    },
    pods::host_view::node_of,
};

/// Points the spec's field references at annotations, and gives those annotations.
pub fn redirect(spec: &mut PodSpec, host: &Pod) -> Labels {
    let mut annotations = Labels::new();
    for selector in selectors(spec) {
        if let Some(value) = host_value(host, &selector.field_path) {
            let key = format!(
                "tapestry.io/field-{}",
                text::digest(&selector.field_path, 12)
            );
            selector.field_path = format!("metadata.annotations['{key}']");
            annotations.insert(key, value);
        }
    }
    annotations
}

fn selectors(spec: &mut PodSpec) -> Vec<&mut ObjectFieldSelector> {
    let mut selectors = Vec::new();
    let init_containers = spec.init_containers.iter_mut().flatten();
    for container in init_containers.chain(&mut spec.containers) {
        for variable in container.env.iter_mut().flatten() {
            let from = variable.value_from.as_mut();
            selectors.extend(from.and_then(|from| from.field_ref.as_mut()));
        }
    }

    let mut files: Vec<&mut DownwardAPIVolumeFile> = Vec::new();
    for volume in spec.volumes.iter_mut().flatten() {
        if let Some(source) = &mut volume.downward_api {
            files.extend(source.items.iter_mut().flatten());
        }
        let projected = volume.projected.iter_mut();
        let parts = projected.flat_map(|projected| projected.sources.iter_mut().flatten());
        for source in parts.filter_map(|part| part.downward_api.as_mut()) {
            files.extend(source.items.iter_mut().flatten());
        }
    }
    selectors.extend(files.into_iter().filter_map(|file| file.field_ref.as_mut()));
    selectors
}

/// `None` for the name, the namespace and the addresses, which are right as the bound kubelet has them.
fn host_value(host: &Pod, path: &str) -> Option<String> {
    let value = if let Some(key) = subscript(path, "metadata.labels") {
        host.label(key).unwrap_or_default().into()
    } else if let Some(key) = subscript(path, "metadata.annotations") {
        host.annotation(key).unwrap_or_default().into()
    } else {
        match path {
            "metadata.uid" => host.uid().into(),
            "metadata.labels" => as_lines(host.metadata.labels.as_ref()),
            "metadata.annotations" => as_lines(host.metadata.annotations.as_ref()),
            "spec.nodeName" | "spec.host" => node_of(host).into(),
            "spec.serviceAccountName" => {
                let spec = host.spec.as_ref();
                let name = spec.and_then(|spec| spec.service_account_name.clone());
                name.unwrap_or_default()
            }
            _ => return None,
        }
    };
    Some(value)
}

fn subscript<'a>(path: &'a str, map: &str) -> Option<&'a str> {
    path.strip_prefix(map)?
        .strip_prefix("['")?
        .strip_suffix("']")
}

/// As a kubelet writes a whole map, without what Tapestry has added to the pod.
fn as_lines(map: Option<&Labels>) -> String {
    let lines: Vec<_> = map
        .into_iter()
        .flatten()
        .filter(|(key, _)| !labels::is_own(key))
        .map(|(key, value)| format!("{key}={}", quoted(value)))
        .collect();
    lines.join("\n")
}

/// A string literal of Go's, which is what programs parse these files as.
fn quoted(value: &str) -> String {
    let mut literal = String::from('"');
    for character in value.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => literal.extend(character.escape_default()),
            control if control.is_control() => {
                literal.push_str(&format!("\\u{:04x}", u32::from(control)));
            }
            printable => literal.push(printable),
        }
    }
    literal + "\""
}
