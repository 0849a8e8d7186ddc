//! What Tapestry uses while nobody asks anything of it.

use std::time::Duration;

use tokio::time::sleep;

use crate::{
    harness::*,
    measure::{cpu_seconds, machine_idle_seconds},
};

const WINDOW_SECONDS: f64 = 60.0;

/// It also says how much time was spare: with none, this is no measure of rest.
pub async fn at_rest(tapestry: &Tapestry) -> String {
    let before = Usage::of(tapestry).await;
    sleep(Duration::from_secs_f64(WINDOW_SECONDS)).await;
    let after = Usage::of(tapestry).await;

    let cpu_percent = (after.cpu_seconds - before.cpu_seconds) / WINDOW_SECONDS * 100.0;
    let spare_percent = (after.spare_seconds - before.spare_seconds) / WINDOW_SECONDS * 100.0;
    let reads = (after.reads - before.reads) / WINDOW_SECONDS;
    let writes = (after.writes - before.writes) / WINDOW_SECONDS;
    let memory = peak_mebibytes(tapestry.pid()).unwrap();
    format!(
        "{cpu_percent:.2}% of a core, {memory:.0} MiB, \
         {reads:.1} reads and {writes:.2} writes a second to Kubernetes; \
         the machine had {spare_percent:.0}% of a core to spare"
    )
}

/// What Tapestry has used since it started. The requests are those to Kubernetes, without Leases
/// and without the questions of a binding's probe, which store nothing.
pub struct Usage {
    pub cpu_seconds: f64,
    /// Processor time that nothing on the machine wanted.
    spare_seconds: f64,
    pub reads: f64,
    pub writes: f64,
}

impl Usage {
    pub async fn of(tapestry: &Tapestry) -> Self {
        let metrics = tapestry.metrics().await;
        let mut usage = Self {
            cpu_seconds: cpu_seconds(tapestry.pid()),
            spare_seconds: machine_idle_seconds(),
            reads: 0.0,
            writes: 0.0,
        };

        for line in metrics.lines() {
            let is_left_out = line.contains("leases") || line.contains("selfsubject");
            if !line.starts_with("tapestry_kubernetes_requests_total") || is_left_out {
                continue;
            }
            let count: f64 = line.rsplit(' ').next().unwrap().parse().unwrap();
            if line.contains("\"GET\"") {
                usage.reads += count;
            } else {
                usage.writes += count;
            }
        }
        usage
    }
}
