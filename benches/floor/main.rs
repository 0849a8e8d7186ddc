//! Measures Tapestry beside the least that the same work costs without it. `make bench` runs all of
//! it, and `make bench BENCH="backup mirror"` some. docs/performance.md has the method.

mod api;
mod clusters;
mod contenders;
mod continuous;
mod counting_relay;
mod crowd;
mod filling;
mod fleet;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/all/harness/mod.rs"]
mod harness;
mod history;
mod large;
mod many_pods;
mod measure;
mod mirror;
mod pods;
mod ratio;
mod report;
mod resources;
mod setup;
mod snapshots;
mod usage;

const ALL: [&str; 18] = [
    "create",
    "upgrade",
    "backup",
    "mirror",
    "api",
    "resources",
    "history",
    "bindings",
    "crowd",
    "loss",
    "recording",
    "replay",
    "quiet",
    "pods",
    "many-pods",
    "many-nodes",
    "large",
    "fleet",
];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo bench` adds `--bench` to the arguments.
    let chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    for name in &chosen {
        assert!(ALL.contains(&name.as_str()), "the benchmarks are {ALL:?}");
    }

    report::print_header();
    for name in ALL {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            run_benchmark(name).await;
        }
    }
}

async fn run_benchmark(name: &str) {
    match name {
        "create" => clusters::create().await,
        "upgrade" => clusters::upgrade().await,
        "backup" => snapshots::back_up_and_restore().await,
        "mirror" => mirror::nodes().await,
        "api" => api::requests().await,
        "resources" => resources::carry_out().await,
        "history" => history::compare().await,
        "bindings" => mirror::bindings().await,
        "crowd" => crowd::compare().await,
        "loss" => continuous::loss().await,
        "recording" => {
            continuous::recording().await;
            continuous::recording_one_member().await;
        }
        "replay" => continuous::replay().await,
        "quiet" => continuous::quiet().await,
        "pods" => pods::start().await,
        "many-pods" => many_pods::grow().await,
        "many-nodes" => mirror::many_nodes().await,
        "large" => large::steps().await,
        "fleet" => fleet::rest_and_lose_a_node().await,
        _ => unreachable!("{name} is not a benchmark"),
    }
}
