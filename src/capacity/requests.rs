//! What a pod takes of its node, as the scheduler counts it.

use k8s_openapi::api::core::v1::{PodSpec, ResourceRequirements};

use super::amounts::Amounts;

pub fn requests_of(spec: &PodSpec) -> Amounts {
    // Init containers run one at a time, beside the sidecars that have started before them.
    let mut sidecars = Amounts::default();
    let mut peak_while_starting = Amounts::default();
    for container in spec.init_containers.iter().flatten() {
        let mut at_this_point = requested(container.resources.as_ref());
        at_this_point.add(&sidecars);
        peak_while_starting.raise_to(&at_this_point);
        if container.restart_policy.as_deref() == Some("Always") {
            sidecars = at_this_point;
        }
    }

    let mut total = sidecars;
    for container in &spec.containers {
        total.add(&requested(container.resources.as_ref()));
    }
    total.raise_to(&peak_while_starting);

    for (resource, amount) in requested(spec.resources.as_ref()).iter() {
        total.set(resource, amount);
    }
    total.add(&Amounts::of(spec.overhead.as_ref()));
    total.set("pods", 1000);
    total
}

fn requested(resources: Option<&ResourceRequirements>) -> Amounts {
    Amounts::of(resources.and_then(|resources| resources.requests.as_ref()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn container(cpu: &str, restart_policy: Option<&str>) -> Value {
        json!({"name": "c", "restartPolicy": restart_policy, "resources": {"requests": {"cpu": cpu}}})
    }

    fn cpu_of(spec: Value) -> i128 {
        requests_of(&serde_json::from_value(spec).unwrap()).get("cpu")
    }

    #[test]
    fn sidecars_init_containers_and_overhead_count_as_in_the_scheduler() {
        let main = [container("100m", None), container("200m", None)];
        let sidecar = container("50m", Some("Always"));
        let large = container("1", None);

        assert_eq!(cpu_of(json!({"containers": main})), 300);
        let with_sidecar = json!({"containers": main, "initContainers": [sidecar]});
        assert_eq!(cpu_of(with_sidecar), 350);
        let sidecar_first = json!({"containers": main, "initContainers": [sidecar, large]});
        assert_eq!(cpu_of(sidecar_first), 1050);
        let sidecar_last = json!({"containers": main, "initContainers": [large, sidecar]});
        assert_eq!(cpu_of(sidecar_last), 1000);

        let for_the_pod = json!({
            "containers": main,
            "resources": {"requests": {"cpu": "2"}},
            "overhead": {"cpu": "10m"},
        });
        assert_eq!(cpu_of(for_the_pod), 2010);
    }
}
