//! A cluster's CAs and certificates as they are stored. Neighbouring states of a rotation trust each
//! other, so members can be restarted one at a time.
//!
//! The fields' names and the two hashes are stored. A change to either restarts every member.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::identity::{Identity, IssueError};
use crate::{dial::ClientTls, model::text};

/// One value for each of the two CAs.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PerCa<T> {
    pub client: T,
    pub peer: T,
}

/// A rotation goes through three states, each of which every member must run before the next:
/// trust the next CAs too; sign with them; stop trusting the previous ones.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Authorities {
    /// `None` only while CAs whose keys were lost are being replaced.
    signer: Option<PerCa<Identity>>,
    next: Option<PerCa<Identity>>,
    previous: Option<PerCa<String>>,
    /// The token of the request that began the last rotation.
    pub request: Option<String>,
}

/// All that members and clients need.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Certificates {
    /// The bundles of CA certificates to trust.
    pub trust: PerCa<String>,
    pub server: Identity,
    pub peer: Identity,
    pub client: Identity,
    /// A hash of the signers, names and lifetime that they were issued for.
    issued_for: String,
    pub renew_at: Timestamp,
    pub expire_at: Timestamp,
}

pub struct CertificateRequest<'a> {
    pub server_names: &'a [String],
    pub peer_names: &'a [String],
    pub validity: SignedDuration,
}

impl Authorities {
    pub fn new(user_ca: Option<Identity>, now: Timestamp) -> Result<Self, IssueError> {
        Ok(Self {
            signer: Some(new_cas(user_ca, now)?),
            ..Self::default()
        })
    }

    /// What can be known of lost CAs from the certificates that they left.
    pub fn lost(certificates: Option<&Certificates>) -> Self {
        Self {
            previous: certificates.map(|certificates| certificates.trust.clone()),
            ..Self::default()
        }
    }

    pub fn is_rotating(&self) -> bool {
        self.next.is_some() || self.previous.is_some()
    }

    pub fn signs_with(&self, user_ca: &Identity) -> bool {
        let signer = self.signer.as_ref();
        signer.is_some_and(|signer| signer.client == *user_ca)
    }

    pub fn begin_rotation(
        &mut self,
        user_ca: Option<Identity>,
        now: Timestamp,
    ) -> Result<(), IssueError> {
        self.previous = Some(self.trust_bundles());
        self.next = Some(new_cas(user_ca, now)?);
        Ok(())
    }

    pub fn advance_rotation(&mut self) {
        match self.next.take() {
            Some(next) => self.signer = Some(next),
            None => self.previous = None,
        }
    }

    fn trust_bundles(&self) -> PerCa<String> {
        let mut bundles = self.previous.clone().unwrap_or_default();
        for cas in self.signer.iter().chain(&self.next) {
            add_to_bundle(&mut bundles.client, &cas.client);
            add_to_bundle(&mut bundles.peer, &cas.peer);
        }
        bundles
    }

    /// Changes whenever members must restart: etcd reads its CAs only when it starts.
    pub fn epoch(&self) -> String {
        let bundles = self.trust_bundles();
        let signer = self.signer.as_ref().map(|signer| &signer.peer.certificate);
        text::digest(format!("{}{}{signer:?}", bundles.client, bundles.peer), 12)
    }

    /// `current` if it is still right, and otherwise new certificates.
    pub fn certificates(
        &self,
        current: Option<&Certificates>,
        request: &CertificateRequest,
        now: Timestamp,
    ) -> Result<Option<Certificates>, IssueError> {
        let current = current.map(|current| Certificates {
            trust: self.trust_bundles(),
            ..current.clone()
        });
        let Some(signer) = &self.signer else {
            return Ok(current);
        };
        let issued_for = request.hash(signer);
        if let Some(current) = current
            && current.issued_for == issued_for
            && now < current.renew_at
        {
            return Ok(Some(current));
        }

        let expire_at = now + request.validity;
        let PerCa { client, peer } = signer;
        Ok(Some(Certificates {
            trust: self.trust_bundles(),
            server: client.issue("etcd-server", request.server_names, now, expire_at)?,
            peer: peer.issue("etcd-peer", request.peer_names, now, expire_at)?,
            // etcd takes the common name as the user, so turning authentication on locks nobody out.
            client: client.issue("root", &[], now, expire_at)?,
            issued_for,
            renew_at: now + request.validity / 3 * 2,
            expire_at,
        }))
    }
}

impl CertificateRequest<'_> {
    fn hash(&self, signer: &PerCa<Identity>) -> String {
        let inputs = format!(
            "{}{}{:?}{}",
            signer.client.certificate, signer.peer.certificate, self.server_names, self.validity
        );
        text::digest(inputs, 16)
    }
}

impl Certificates {
    pub fn client_tls(&self) -> ClientTls {
        ClientTls {
            ca: self.trust.client.clone(),
            certificate: self.client.certificate.clone(),
            key: self.client.key.clone(),
        }
    }
}

fn add_to_bundle(bundle: &mut String, ca: &Identity) {
    if !bundle.contains(&ca.certificate) {
        bundle.push_str(&ca.certificate);
    }
}

/// A user's CA stands in for the client CA only.
fn new_cas(user_ca: Option<Identity>, now: Timestamp) -> Result<PerCa<Identity>, IssueError> {
    let client = match user_ca {
        Some(user_ca) => user_ca,
        None => Identity::new_ca("client", now)?,
    };
    let peer = Identity::new_ca("peer", now)?;
    Ok(PerCa { client, peer })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + second).unwrap()
    }

    fn trusts(one: &Authorities, other: &Authorities) -> bool {
        let signer = other.signer.as_ref().unwrap();
        one.trust_bundles().peer.contains(&signer.peer.certificate)
    }

    #[test]
    fn neighbouring_states_of_a_rotation_trust_each_other_and_the_last_forgets_the_first() {
        let mut state = Authorities::new(None, at(0)).unwrap();
        let mut states = vec![state.clone()];
        state.begin_rotation(None, at(0)).unwrap();
        while state.is_rotating() {
            states.push(state.clone());
            state.advance_rotation();
        }
        states.push(state);

        for pair in states.windows(2) {
            assert!(trusts(&pair[0], &pair[1]));
            assert!(trusts(&pair[1], &pair[0]));
            assert_ne!(pair[0].epoch(), pair[1].epoch());
        }
        assert!(!trusts(states.last().unwrap(), &states[0]));
    }

    #[test]
    fn certificates_are_renewed_at_two_thirds_of_their_life() {
        let authorities = Authorities::new(None, at(0)).unwrap();
        let names = ["localhost".to_owned()];
        let request = CertificateRequest {
            server_names: &names,
            peer_names: &names,
            validity: SignedDuration::from_secs(90),
        };
        let first = authorities.certificates(None, &request, at(0)).unwrap();
        let later = |second| authorities.certificates(first.as_ref(), &request, at(second));
        assert!(later(59).unwrap() == first);
        assert!(later(60).unwrap() != first);
    }
}
