//! Measures Tapestry beside the least that the same work costs without it. `make bench` runs all of
//! it, and `make bench BENCH="backup mirror"` some. docs/performance.md has the method.

mod api;
mod clusters;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/all/harness/mod.rs"]
mod harness;
mod measure;
mod mirror;
mod snapshots;

const ALL: [&str; 8] = [
    "create",
    "upgrade",
    "backup",
    "mirror",
    "api",
    "resources",
    "idle",
    "bindings",
];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    assert!(
        chosen.iter().all(|name| ALL.contains(&name.as_str())),
        "the benchmarks are {ALL:?}"
    );
    println!("| Work | Tapestry | Baseline | Ratio | Target |\n|---|---|---|---|---|");
    for name in ALL
        .into_iter()
        .filter(|name| chosen.is_empty() || chosen.iter().any(|own| own == name))
    {
        match name {
            "create" => clusters::create().await,
            "upgrade" => clusters::upgrade().await,
            "backup" => snapshots::back_up_and_restore().await,
            "mirror" => mirror::nodes().await,
            "api" => api::requests().await,
            "resources" => api::resources().await,
            "idle" => clusters::idle().await,
            _ => mirror::bindings().await,
        }
    }
}
