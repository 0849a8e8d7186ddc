//! What can happen in a history, and how often.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Request(Request),
    Fault(Fault),
    /// The second tenant writes to its own namespace, to get at the first one's data.
    Forgery,
    /// Enough for a member that is down to be replaced.
    MinutesPass,
    /// Enough for a retired claim to expire.
    DayPasses,
}

/// What a user asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    Resize,
    Upgrade,
    ReplaceMember,
    RotateCa,
    TogglePause,
    BackUp,
    RunSchedule,
    DeleteBackup,
    RestoreBackup,
    RestoreClaim,
    /// A Replace that waits for a Secret.
    RestoreLater,
    MakeSecret,
    CancelRestore,
    AcceptChoice,
    DeleteCluster,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    WorkerCrashes,
    WatchesLag,
    StaleMemberList,
    SlowKubelet,
    MemberCrashes,
    MemberIsCutOff,
    MembersReturn,
    VolumeIsWiped,
    ClaimIsDeleted,
    NodeIsLost,
    MemberIsDamaged,
    OlderDisks,
    TightQuota,
    /// One stored object is put back to an earlier version.
    OldObject,
    OldRecord,
    RecordIsDeleted,
    /// All objects of a cluster are applied from an earlier copy, and none is deleted.
    OldNamespace,
    HostIsRestored,
    /// A resource is made again, as a backup tool or a GitOps tool does it.
    StatusIsLost,
    /// All of a cluster's objects and its resource are taken away, and come back in any order.
    AllComeBack,
}

const WEIGHTS: [(u32, Event); 38] = {
    use Event::{DayPasses, Fault as F, Forgery, MinutesPass, Request as R};
    [
        (5, R(Request::Resize)),
        (2, R(Request::Upgrade)),
        (2, R(Request::ReplaceMember)),
        (2, R(Request::RotateCa)),
        (1, R(Request::TogglePause)),
        (4, R(Request::BackUp)),
        (2, R(Request::RunSchedule)),
        (1, R(Request::DeleteBackup)),
        (8, R(Request::RestoreBackup)),
        (2, R(Request::RestoreClaim)),
        (3, R(Request::RestoreLater)),
        (2, R(Request::MakeSecret)),
        (3, R(Request::CancelRestore)),
        (3, R(Request::AcceptChoice)),
        (1, R(Request::DeleteCluster)),
        (6, F(Fault::WorkerCrashes)),
        (3, F(Fault::WatchesLag)),
        (2, F(Fault::StaleMemberList)),
        (2, F(Fault::SlowKubelet)),
        (1, F(Fault::MemberCrashes)),
        (2, F(Fault::MemberIsCutOff)),
        (2, F(Fault::MembersReturn)),
        (2, F(Fault::VolumeIsWiped)),
        (1, F(Fault::ClaimIsDeleted)),
        (1, F(Fault::NodeIsLost)),
        (2, F(Fault::MemberIsDamaged)),
        (3, F(Fault::OlderDisks)),
        (1, F(Fault::TightQuota)),
        (7, F(Fault::OldObject)),
        (5, F(Fault::OldRecord)),
        (1, F(Fault::RecordIsDeleted)),
        (2, F(Fault::OldNamespace)),
        (2, F(Fault::HostIsRestored)),
        (5, F(Fault::StatusIsLost)),
        (1, F(Fault::AllComeBack)),
        (8, Forgery),
        (3, MinutesPass),
        (2, DayPasses),
    ]
};

pub fn draw(random: &mut Rng) -> Event {
    let mut ticket = random.u32(..WEIGHTS.iter().map(|(weight, _)| weight).sum::<u32>());
    for (weight, event) in WEIGHTS {
        if ticket < weight {
            return event;
        }
        ticket -= weight;
    }
    unreachable!("the ticket is below the sum of the weights")
}
