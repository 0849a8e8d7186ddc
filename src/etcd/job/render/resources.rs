//! What a Job's containers ask for. They have no limits unless a spec sets some, because a namespace's
//! LimitRange or quota could refuse any default.

use crate::model::{
    pod::{Amounts, Resources},
    units::Quantity,
};

const DEFAULT_CPU: &str = "100m";
const DEFAULT_MEMORY: &str = "64Mi";

pub fn with_default_requests(resources: &Resources) -> Resources {
    let limits = resources.limits.clone().unwrap_or_default();
    let mut resources = resources.clone();
    let requests = resources.requests.get_or_insert_default();
    requests
        .cpu
        .get_or_insert(at_most(DEFAULT_CPU.into(), limits.cpu));
    requests
        .memory
        .get_or_insert(at_most(DEFAULT_MEMORY.into(), limits.memory));
    resources
}

fn at_most(amount: Quantity, limit: Option<Quantity>) -> Quantity {
    match limit {
        Some(limit) if limit.millis() < amount.millis() => limit,
        _ => amount,
    }
}

/// `job`, with the member's request and limit of each resource of which the member asks for more.
pub fn with_room_for(mut job: Resources, member: &Resources) -> Resources {
    let mut requests = member.requests.clone().unwrap_or_default();
    let mut limits = member.limits.clone().unwrap_or_default();
    let cpu: Field = |amounts| &mut amounts.cpu;
    let memory: Field = |amounts| &mut amounts.memory;

    for field in [cpu, memory] {
        let limit = field(&mut limits).take();
        // Kubernetes takes a limit with no request for both.
        let request = field(&mut requests).take().or(limit.clone());
        let own_request = field(job.requests.get_or_insert_default());
        if request.as_ref().map(Quantity::millis) > own_request.as_ref().map(Quantity::millis) {
            *own_request = request;
            *field(job.limits.get_or_insert_default()) = limit;
        }
    }
    job
}

type Field = fn(&mut Amounts) -> &mut Option<Quantity>;

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::model::object::to_json;

    fn resources(json: Value) -> Resources {
        from_value(json).unwrap()
    }

    #[test]
    fn a_default_request_never_exceeds_a_limit() {
        let limited = resources(json!({"limits": {"cpu": "50m", "memory": "1Gi"}}));
        let requests = to_json(&with_default_requests(&limited).requests);
        assert_eq!(requests, json!({"cpu": "50m", "memory": "64Mi"}));
    }

    #[test]
    fn a_job_that_writes_a_volume_needs_as_much_room_as_its_member() {
        let job =
            with_default_requests(&resources(json!({"limits": {"cpu": 1, "memory": "256Mi"}})));
        let member = resources(json!({"requests": {"cpu": "10m"}, "limits": {"memory": "4Gi"}}));
        let wanted = json!({
            "requests": {"cpu": "100m", "memory": "4Gi"},
            "limits": {"cpu": 1, "memory": "4Gi"},
        });
        assert_eq!(to_json(&with_room_for(job, &member)), wanted);
    }
}
