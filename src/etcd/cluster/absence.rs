//! Tells a member that has failed from one that Tapestry has taken down on purpose, or that is on its way up.

use jiff::{SignedDuration, Timestamp};

use super::{record::Member, view::View};
use crate::model::{hashes::is_slow_to_hash, patience::time_to_read, reason::Reason};

/// How long a restart may take while nothing is seen to be wrong, besides the time to read the database.
const LONGEST_RESTART: SignedDuration = SignedDuration::from_mins(5);
/// A pull or a start that fails is tried again by the kubelet. After this long, it counts as stalled.
pub const STALLED_AFTER: SignedDuration = SignedDuration::from_secs(30);

/// Whether a member with this cause of its outage is not on its way up.
pub fn is_obstacle(reason: Reason) -> bool {
    is_fault_of_config(reason) || matches!(reason, Reason::PodRefused | Reason::Unschedulable)
}

/// Whether a pod was made, and etcd cannot run in it.
pub fn is_fault_of_config(reason: Reason) -> bool {
    matches!(
        reason,
        Reason::ImageUnavailable | Reason::ContainerError | Reason::Crashed | Reason::OutOfMemory
    )
}

impl<'a> View<'a> {
    /// The member that a roll has restarted, until it is back. One whose node or volume is gone is just down.
    pub fn rolled_member(self) -> Option<&'a Member> {
        let member = self.record.member(self.record.rolling.as_ref()?)?;
        let is_lost =
            self.has_lost_volume(member) || self.observation(member).pod_is(|pod| pod.overdue);
        (!is_lost).then_some(member)
    }

    pub fn is_restarting_as_planned(self, member: &Member, now: Timestamp) -> bool {
        let since = self.record.rolling_since;
        let is_recent = since.is_some_and(|since| now.duration_since(since) < LONGEST_RESTART);
        self.rolled_member() == Some(member)
            && (is_recent || self.is_on_its_way_up(member))
            && !is_obstacle(self.why_down(member).reason)
    }

    /// Since the member's etcd last started.
    pub fn running_for(self, member: &Member) -> SignedDuration {
        let pod = self.observation(member).pod.as_ref();
        pod.map(|pod| pod.running_for).unwrap_or_default()
    }

    /// How much is left of the time that a member has, once it runs, to read its database.
    pub fn loading_time_left(self, member: &Member) -> Option<SignedDuration> {
        let runs = self
            .observation(member)
            .pod_is(|pod| pod.running && !pod.terminating);
        let longest = SignedDuration::try_from(time_to_read(self.database_bytes())).ok()?;
        let left = longest.checked_sub(self.running_for(member).max(SignedDuration::ZERO))?;
        (runs && left.is_positive()).then_some(left)
    }

    pub fn may_be_loading(self, member: &Member) -> bool {
        let observation = self.observation(member);
        let has_loaded = observation.status.is_some() || observation.pod_is(|pod| pod.ready);
        !has_loaded && self.loading_time_left(member).is_some()
    }

    pub fn is_at_silent_work(self, member: &Member) -> bool {
        self.observation(member).silent_work.is_some()
    }

    pub fn is_on_its_way_up(self, member: &Member) -> bool {
        self.is_at_silent_work(member) || self.may_be_loading(member)
    }

    /// A member that hashes falls behind, and then serves nobody until it has ended.
    pub fn may_be_hashing(self, member: &Member) -> bool {
        let runs = self
            .observation(member)
            .pod_is(|pod| pod.running && !pod.terminating);
        runs && self.observed.is_hashing && is_slow_to_hash(self.database_bytes())
    }

    pub fn is_away_as_planned(self, member: &Member, now: Timestamp) -> bool {
        self.is_restarting_as_planned(member, now)
            || self.is_being_defragmented(member)
            || self.may_be_hashing(member)
    }
}
