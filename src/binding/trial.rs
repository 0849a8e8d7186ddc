//! Tries a kubeconfig against a binding's cluster, while the binding goes on with the one it has.

use std::time::Duration;

use super::{
    connection::ClusterConnection,
    error::ProbeError,
    probe::{self, ProbedCluster},
};
use crate::model::{
    binding::{ClusterBindingSpec, ClusterBindingStatus},
    policy::Policy,
    reason::Cause,
};

/// Less than the API's own deadline, so that its reply can name the cause.
const DEADLINE: Duration = Duration::from_secs(6);

/// Fails with what the binding's status would say if it had this kubeconfig.
pub async fn try_kubeconfig(
    kubeconfig: &str,
    spec: &ClusterBindingSpec,
    status: &ClusterBindingStatus,
    policy: &Policy,
) -> Result<ProbedCluster, Cause> {
    let trial = async {
        let connection =
            ClusterConnection::new(policy, None, spec, kubeconfig.as_bytes(), "").await?;
        let cluster = probe::inspect_within(DEADLINE, &connection, spec).await;
        let cluster = cluster.map_err(ProbeError::Connectivity)?;
        cluster.identity.check_pin(status)?;
        Ok(cluster)
    };
    trial.await.map_err(|error: ProbeError| error.to_cause())
}
