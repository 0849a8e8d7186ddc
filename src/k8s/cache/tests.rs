use k8s_openapi::api::core::v1::{Node, NodeSpec};

use super::*;

fn node(version: u64) -> Node {
    let mut node = Node::default();
    node.metadata.name = Some("a".into());
    node.metadata.resource_version = Some(version.to_string());
    node
}

#[test]
fn an_object_never_goes_back_in_whatever_order_answers_and_events_arrive() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let cache = if random.bool() {
            Cache::default()
        } else {
            Cache::packed()
        };
        let (mut watched, mut newest) = (0, 0);
        for _ in 0..20 {
            if random.bool() {
                watched += 1;
                cache.deliver("", "a", watched, Some(node(watched)));
                newest = newest.max(watched);
            } else {
                let answered = random.u64(1..20);
                cache.remember(node(answered));
                newest = newest.max(answered);
            }
            let cached = cache.get("", "a").unwrap();
            assert_eq!(version_of(&*cached), newest, "seed {seed}");
        }
    }
}

#[test]
fn a_search_follows_the_newest_outline_and_gives_whole_objects() {
    let is_cordoned = |node: &Node| node.spec.is_some();
    let cordoned = |version| Node {
        spec: Some(NodeSpec {
            unschedulable: Some(true),
            ..NodeSpec::default()
        }),
        ..node(version)
    };

    for hold in [Held::whole, Held::packed] {
        let cache = Cache::new(hold, is_cordoned);
        let search = || cache.select("", "", |is_cordoned| *is_cordoned);

        cache.deliver("", "a", 1, Some(node(1)));
        assert_eq!(search(), []);

        cache.remember(cordoned(3));
        cache.deliver("", "a", 2, Some(node(2)));
        assert_eq!(search(), [Arc::new(cordoned(3))]);
        assert_eq!(cache.outlines(), [true]);
        assert_eq!(cache.outlines_within("elsewhere"), [false; 0]);

        cache.deliver("", "a", 4, None);
        assert_eq!(search(), []);
        assert_eq!(cache.outlines(), [false; 0]);
    }
}
