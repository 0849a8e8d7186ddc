//! What can happen to a simulated cluster, and to a reconcile of it, and how often.

use proptest::prelude::*;

pub const NO_SUCH_VERSION: &str = "3.5.999";

/// What happens between two reconciles. A number picks a member.
#[derive(Clone, Copy, Debug)]
pub enum Disturbance {
    None,
    Resize(i32),
    Upgrade(&'static str),
    /// The member runs, but answers nobody.
    Hang(usize),
    /// Its container ends, and the kubelet starts it again.
    Crash(usize),
    Wake(usize),
    LoseVolume(usize),
    /// For good. Its pod still seems to run, and never ends when it is deleted.
    LoseNode(usize),
    Replace(usize),
    Elect(usize),
    LongWait,
}

/// What goes wrong in one reconcile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interruption {
    None,
    CrashAfter(CrashPoint),
    /// The member list is the one from before the last change, as a deposed leader's would be.
    StaleRead,
    SlowKubelet,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CrashPoint {
    RecordSaved,
    ObjectsApplied,
    /// The command is done, but its reply is lost.
    ActionSent,
}

pub fn disturbance() -> impl Strategy<Value = Disturbance> {
    let member = || 0..9_usize;
    let version = prop::sample::select(vec!["3.5.28", "3.5.30", NO_SUCH_VERSION]);
    prop_oneof![
        20 => Just(Disturbance::None),
        2 => (0..4_i32).prop_map(|half| Disturbance::Resize(2 * half + 1)),
        2 => version.prop_map(Disturbance::Upgrade),
        1 => member().prop_map(Disturbance::Hang),
        1 => member().prop_map(Disturbance::Crash),
        1 => member().prop_map(Disturbance::Wake),
        1 => member().prop_map(Disturbance::LoseVolume),
        1 => member().prop_map(Disturbance::LoseNode),
        1 => member().prop_map(Disturbance::Replace),
        1 => member().prop_map(Disturbance::Elect),
        1 => Just(Disturbance::LongWait),
    ]
}

pub fn interruption() -> impl Strategy<Value = Interruption> {
    use CrashPoint::{ActionSent, ObjectsApplied, RecordSaved};

    let crash_point = prop::sample::select(vec![RecordSaved, ObjectsApplied, ActionSent]);
    prop_oneof![
        8 => Just(Interruption::None),
        1 => crash_point.prop_map(Interruption::CrashAfter),
        1 => Just(Interruption::StaleRead),
        1 => Just(Interruption::SlowKubelet),
    ]
}
