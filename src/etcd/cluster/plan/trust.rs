//! Decides a cluster's CAs and certificates from what is stored and what is asked.
//!
//! A CA that clients or members depend on is never replaced unasked, even if it is lost.

use jiff::Timestamp;

use crate::{
    etcd::{
        cluster::{
            names::Names,
            objects::{Objects, document_in, named},
        },
        pki::{Authorities, CertificateRequest, Certificates, Identity, IssueError},
    },
    model::{
        cluster::Tls,
        reason::{Cause, Reason},
        units::duration,
    },
};

/// Those of ten rotations.
const EPOCHS_REMEMBERED: usize = 30;

#[derive(Clone, Default, PartialEq)]
pub struct Trust {
    /// None without TLS, or when they are lost.
    pub authorities: Option<Authorities>,
    pub certificates: Option<Certificates>,
}

pub struct TrustInputs<'a> {
    pub tls: &'a Tls,
    /// The user's CA, where the spec names one.
    pub user_ca: Option<Result<Identity, Cause>>,
    /// The token of an open request to rotate.
    pub rotate_token: Option<&'a str>,
    /// No client or member depends on earlier CAs.
    pub may_create_new_cas: bool,
    /// Every member is ready, and was started with this epoch of the CAs.
    pub settled_epoch: Option<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum TrustError {
    /// The user's CA cannot be used, and there is no earlier one to go on with.
    #[error(transparent)]
    UserCa(Cause),
    #[error(transparent)]
    Issue(#[from] IssueError),
}

impl Trust {
    pub fn stored_in(objects: &Objects, names: &Names) -> Self {
        Self {
            authorities: named(&objects.host_secrets, &names.authorities()).and_then(document_in),
            certificates: named(&objects.secrets, &names.certificates()).and_then(document_in),
        }
    }

    pub fn is_rotating(&self) -> bool {
        self.authorities
            .as_ref()
            .is_some_and(Authorities::is_rotating)
    }

    /// Treats CAs as lost if the record knows of later ones. `epochs` is the record's list of them.
    pub(super) fn without_old_authorities(&self, epochs: &mut Vec<String>) -> Self {
        let mut trust = self.clone();
        let Some(epoch) = self.authorities.as_ref().map(Authorities::epoch) else {
            return trust;
        };
        if !epochs.contains(&epoch) {
            epochs.push(epoch);
            epochs.drain(..epochs.len().saturating_sub(EPOCHS_REMEMBERED));
        } else if epochs.last() != Some(&epoch) {
            trust.authorities = None;
        }
        trust
    }

    /// What should be stored now, and a warning for the user.
    pub(super) fn next(
        &self,
        inputs: &TrustInputs,
        names: &Names,
        now: Timestamp,
    ) -> Result<(Self, Option<Cause>), TrustError> {
        if !inputs.tls.enabled {
            return Ok((Self::default(), None));
        }
        let (user_ca, warning) = match inputs.user_ca.clone().transpose() {
            Ok(user_ca) => (user_ca, None),
            Err(cause) if self.authorities.is_some() => (None, Some(cause)),
            Err(cause) => return Err(TrustError::UserCa(cause)),
        };
        let Some(mut authorities) = self.current_authorities(inputs, user_ca.clone(), now)? else {
            return Ok((self.clone(), Some(lost_warning(names))));
        };

        // CAs that were lost count as rotating from the start.
        let may_begin_rotation = !authorities.is_rotating() || self.authorities.is_none();
        let is_due = is_rotation_due(&authorities, inputs.rotate_token, user_ca.as_ref());
        if is_due && may_begin_rotation && warning.is_none() {
            authorities.begin_rotation(user_ca, now)?;
            if let Some(token) = inputs.rotate_token {
                authorities.request = Some(token.into());
            }
        } else if authorities.is_rotating() && inputs.settled_epoch == Some(&authorities.epoch()) {
            authorities.advance_rotation();
        }

        let request = CertificateRequest {
            server_names: &names.server_names(&inputs.tls.extra_sans),
            peer_names: &names.peer_names(),
            validity: duration(&inputs.tls.validity),
        };
        let trust = Self {
            certificates: authorities.certificates(self.certificates.as_ref(), &request, now)?,
            authorities: Some(authorities),
        };
        Ok((trust, warning))
    }

    /// The stored CAs, or what takes their place. `None` if they are lost and nothing may.
    fn current_authorities(
        &self,
        inputs: &TrustInputs,
        user_ca: Option<Identity>,
        now: Timestamp,
    ) -> Result<Option<Authorities>, IssueError> {
        if self.authorities.is_some() {
            return Ok(self.authorities.clone());
        }
        let is_requested = inputs.rotate_token.is_some();
        if inputs.may_create_new_cas || (is_requested && self.certificates.is_none()) {
            let mut authorities = Authorities::new(user_ca, now)?;
            // New CAs need no rotation, so they answer an open request as they are.
            authorities.request = inputs.rotate_token.map(String::from);
            return Ok(Some(authorities));
        }
        Ok(is_requested.then(|| Authorities::lost(self.certificates.as_ref())))
    }
}

fn is_rotation_due(
    authorities: &Authorities,
    token: Option<&str>,
    user_ca: Option<&Identity>,
) -> bool {
    let is_requested = token.is_some() && token != authorities.request.as_deref();
    is_requested || user_ca.is_some_and(|user_ca| !authorities.signs_with(user_ca))
}

fn lost_warning(names: &Names) -> Cause {
    let message = format!(
        "the Secret {} with the CAs is gone or out of date, so certificates cannot be renewed; put \
         the latest back, or call rotate-ca",
        names.authorities()
    );
    Cause::new(Reason::CaLost, message)
}
