//! Moves a CA rotation on, by what users have asked and by what the members run.
//!
//! `rotate-ca` goes through all stages by itself. `trust-ca` begins a rotation that stops before each
//! further stage, until `switch-ca` and then `drop-ca` let it go on.

use jiff::Timestamp;

use crate::{
    etcd::pki::{Authorities, CertificateRequest, Hold, Identity, IssueError},
    model::{action::Action, cluster_status::CaStage},
};

/// The actions on CAs, in the order in which they are taken up.
pub const CA_ACTIONS: [Action; 4] = [
    Action::TrustCa,
    Action::SwitchCa,
    Action::DropCa,
    Action::RotateCa,
];

pub struct Rotation<'a> {
    /// The open requests, with their tokens.
    pub requests: &'a [(Action, &'a str)],
    /// The user's CA, if the spec names one and it can be used.
    pub user_ca: Option<Identity>,
    /// False while the spec names a CA that cannot be used.
    pub can_make_cas: bool,
    /// A change of the user's CA stops at each stage.
    pub is_user_ca_staged: bool,
    /// The CAs' keys are lost, so they look like a rotation that nothing has begun.
    pub are_cas_lost: bool,
    pub have_certificates_expired: bool,
    pub certificates: &'a CertificateRequest<'a>,
    pub now: Timestamp,
}

impl Rotation<'_> {
    pub fn take_up_requests(&self, authorities: &mut Authorities) -> Result<(), IssueError> {
        let is_new = |wanted| {
            let mut requests = self.requests.iter();
            requests.any(|&(action, token)| {
                action == wanted && !authorities.has_taken_up(action, token)
            })
        };
        let (is_rotate_new, is_trust_new) = (is_new(Action::RotateCa), is_new(Action::TrustCa));
        let has_other_ca = self
            .user_ca
            .as_ref()
            .is_some_and(|ca| !authorities.is_headed_for(ca));

        let are_new_cas_wanted = is_rotate_new || is_trust_new || has_other_ca;
        let has_next_cas = matches!(
            authorities.stage(),
            Some(CaStage::Trusting | CaStage::Trusted)
        );
        let mut has_begun = false;
        if self.can_make_cas
            && (are_new_cas_wanted || has_next_cas)
            && self.must_recover(authorities)
        {
            authorities.recover(self.user_ca.clone(), self.now)?;
            has_begun = true;
        } else if self.can_make_cas && are_new_cas_wanted {
            has_begun = self.begin(authorities, has_other_ca)?;
        }

        // Whoever waits for the old CA to go must not be held up by a later call.
        let must_finish = self.requests.iter().any(|&(action, token)| {
            matches!(action, Action::RotateCa | Action::DropCa)
                && authorities.has_taken_up(action, token)
        });
        for &(action, token) in self.requests {
            let would_hold = matches!(action, Action::TrustCa | Action::SwitchCa);
            if authorities.has_taken_up(action, token) || (would_hold && must_finish && !has_begun)
            {
                continue;
            }
            let answers_it = has_begun && matches!(action, Action::RotateCa | Action::TrustCa);
            if steer(authorities, action) || answers_it {
                authorities.take_up(action, token);
            }
        }
        Ok(())
    }

    /// Whether the members cannot be reached, so that no ordinary rotation could go on.
    fn must_recover(&self, authorities: &Authorities) -> bool {
        if authorities.has_lost_signer() {
            return self.have_certificates_expired;
        }
        // Tapestry's own CAs can only expire, which spares the costly check.
        let may_be_unusable = self.have_certificates_expired || self.user_ca.is_some();
        may_be_unusable && authorities.has_unusable_signer(self.certificates, self.now)
    }

    /// False if a rotation is under way, and must end first.
    fn begin(&self, authorities: &mut Authorities, has_other_ca: bool) -> Result<bool, IssueError> {
        let may_begin = match authorities.stage() {
            None => true,
            Some(CaStage::Trusting | CaStage::Trusted) => has_other_ca,
            Some(_) => self.are_cas_lost,
        };
        if may_begin {
            authorities.begin_rotation(self.user_ca.clone(), self.now)?;
            if has_other_ca && (self.is_user_ca_staged || authorities.hold().is_some()) {
                authorities.set_hold(Some(Hold::AfterTrust));
            }
        }
        Ok(may_begin)
    }
}

/// Sets where the rotation stops. False if the action does not fit its stage.
fn steer(authorities: &mut Authorities, action: Action) -> bool {
    use CaStage::{Switched, Switching, Trusted, Trusting};

    let hold = match (action, authorities.stage(), authorities.hold()) {
        (Action::TrustCa, Some(Trusting | Trusted), _) => Some(Hold::AfterTrust),
        (Action::SwitchCa, Some(Trusting | Trusted | Switching | Switched), _) => {
            Some(Hold::AfterSwitch)
        }
        (Action::DropCa, Some(Switching | Switched), _) => None,
        (Action::DropCa, Some(_), Some(Hold::AfterSwitch)) => None,
        // It ends a staged rotation, which would otherwise hold it up for good.
        (Action::RotateCa, Some(_), Some(_)) => None,
        _ => return false,
    };
    authorities.set_hold(hold);
    true
}

/// Why an action of a staged rotation was not taken up.
pub fn why_refused(action: Action, authorities: &Authorities) -> String {
    let Some(stage) = authorities.stage() else {
        return "no rotation is under way; trust a new CA first".into();
    };
    let advice = match (action, authorities.hold()) {
        (_, None) => "it ends by itself",
        (Action::DropCa, _) => "switch to the new CA first",
        _ => "drop the old CA first",
    };
    format!("the rotation is at the stage {}; {advice}", stage.as_ref())
}
