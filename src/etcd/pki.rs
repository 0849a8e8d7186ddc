//! A cluster's two CAs, their rotation, and the certificates that they issue. No I/O.
//!
//! The peer CA signs nothing but the members' peer certificate, so no client can pose as a member.

use anyhow::{Context, ensure};
use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PublicKeyData,
};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde::{Deserialize, Serialize};

use super::dial::ClientTls;
use crate::model::text;

const CA_LIFETIME: SignedDuration = SignedDuration::from_hours(24 * 3650);
/// A certificate is valid from this long ago, for clocks that lag.
const SKEW: SignedDuration = SignedDuration::from_mins(5);

/// A certificate and its key, in PEM.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pair<T> {
    pub client: T,
    pub peer: T,
}

/// A rotation goes through three states, each of which every member must run before the next:
/// trust the next CAs too; sign with them; stop trusting the previous ones.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Authorities {
    /// `None` only while CAs whose keys were lost are being replaced.
    signer: Option<Pair<Identity>>,
    next: Option<Pair<Identity>>,
    previous: Option<Pair<String>>,
    /// The token of the request that began the last rotation.
    pub request: Option<String>,
}

/// All that members and clients need.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Certificates {
    pub trust: Pair<String>,
    pub server: Identity,
    pub peer: Identity,
    pub client: Identity,
    /// A hash of the signers, names and lifetime that they were issued for.
    issued_for: String,
    pub renew_at: Timestamp,
    pub expire_at: Timestamp,
}

pub struct Order<'a> {
    pub server_names: &'a [String],
    pub peer_names: &'a [String],
    pub validity: SignedDuration,
}

impl Authorities {
    pub fn new(users: Option<Identity>, now: Timestamp) -> anyhow::Result<Self> {
        Ok(Self {
            signer: Some(fresh_pair(users, now)?),
            ..Self::default()
        })
    }

    pub fn answering(self, request: Option<&str>) -> Self {
        Self {
            request: request.map(String::from),
            ..self
        }
    }

    /// What can be known of lost CAs from the certificates that they left.
    pub fn lost(left: Option<&Certificates>) -> Self {
        Self {
            previous: left.map(|left| left.trust.clone()),
            ..Self::default()
        }
    }

    pub fn is_rotating(&self) -> bool {
        self.next.is_some() || self.previous.is_some()
    }

    pub fn signs_with(&self, users: &Identity) -> bool {
        self.signer
            .as_ref()
            .is_some_and(|signer| signer.client == *users)
    }

    pub fn begin_rotation(
        &mut self,
        users: Option<Identity>,
        now: Timestamp,
    ) -> anyhow::Result<()> {
        self.previous = Some(self.trust());
        self.next = Some(fresh_pair(users, now)?);
        Ok(())
    }

    pub fn advance_rotation(&mut self) {
        match self.next.take() {
            Some(next) => self.signer = Some(next),
            None => self.previous = None,
        }
    }

    fn trust(&self) -> Pair<String> {
        let mut trust = self.previous.clone().unwrap_or_default();
        for pair in self.signer.iter().chain(&self.next) {
            for (bundle, ca) in [
                (&mut trust.client, &pair.client),
                (&mut trust.peer, &pair.peer),
            ] {
                if !bundle.contains(&ca.certificate) {
                    bundle.push_str(&ca.certificate);
                }
            }
        }
        trust
    }

    /// Changes whenever members must restart: etcd reads its CAs only when it starts.
    pub fn epoch(&self) -> String {
        let (trust, signer) = (
            self.trust(),
            self.signer.as_ref().map(|signer| &signer.peer.certificate),
        );
        text::digest(format!("{}{}{signer:?}", trust.client, trust.peer), 12)
    }

    /// `current` if it is still right, and otherwise new certificates.
    pub fn certificates(
        &self,
        current: Option<&Certificates>,
        order: &Order,
        now: Timestamp,
    ) -> anyhow::Result<Option<Certificates>> {
        let kept = current.map(|current| Certificates {
            trust: self.trust(),
            ..current.clone()
        });
        let Some(signer) = &self.signer else {
            return Ok(kept);
        };
        let issued_for = text::digest(
            format!(
                "{}{}{:?}{}",
                signer.client.certificate,
                signer.peer.certificate,
                order.server_names,
                order.validity
            ),
            16,
        );
        if let Some(kept) = kept.filter(|kept| kept.issued_for == issued_for && now < kept.renew_at)
        {
            return Ok(Some(kept));
        }
        let expire_at = now + order.validity;
        Ok(Some(Certificates {
            trust: self.trust(),
            server: leaf(
                &signer.client,
                "etcd-server",
                order.server_names,
                now,
                expire_at,
            )?,
            peer: leaf(&signer.peer, "etcd-peer", order.peer_names, now, expire_at)?,
            // etcd takes the common name as the user, so turning its authentication on locks nobody out.
            client: leaf(&signer.client, "root", &[], now, expire_at)?,
            issued_for,
            renew_at: now + order.validity / 3 * 2,
            expire_at,
        }))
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

impl Identity {
    /// A CA that a user brought, checked so that a mistake is told before any member depends on it.
    pub fn users_ca(certificate: &str, key: &str, now: Timestamp) -> anyhow::Result<Self> {
        let der = CertificateDer::from_pem_slice(certificate.as_bytes())
            .ok()
            .context("tls.crt holds no PEM certificate")?;
        let (_, parsed) = x509_parser::parse_x509_certificate(&der)
            .ok()
            .context("tls.crt cannot be read")?;
        let pair = KeyPair::from_pem(key)
            .ok()
            .context("tls.key holds no unencrypted PEM private key")?;
        ensure!(parsed.is_ca(), "tls.crt is not a CA certificate");
        ensure!(
            parsed.validity().not_after.timestamp() > now.as_second(),
            "tls.crt has expired"
        );
        ensure!(
            parsed.public_key().subject_public_key.data == pair.der_bytes(),
            "tls.key is not the key of tls.crt"
        );
        Ok(Self {
            certificate: certificate.lines().flat_map(|line| [line, "\n"]).collect(),
            key: pair.serialize_pem(),
        })
    }
}

fn fresh_pair(users: Option<Identity>, now: Timestamp) -> anyhow::Result<Pair<Identity>> {
    Ok(Pair {
        client: users.map_or_else(|| authority("client", now), Ok)?,
        peer: authority("peer", now)?,
    })
}

fn parameters(
    common_name: &str,
    names: &[String],
    now: Timestamp,
    end: Timestamp,
) -> anyhow::Result<CertificateParams> {
    let mut parameters = CertificateParams::new(names)?;
    parameters
        .distinguished_name
        .push(DnType::CommonName, common_name);
    parameters.not_before = time::OffsetDateTime::from_unix_timestamp((now - SKEW).as_second())?;
    parameters.not_after = time::OffsetDateTime::from_unix_timestamp(end.as_second())?;
    Ok(parameters)
}

fn authority(purpose: &str, now: Timestamp) -> anyhow::Result<Identity> {
    let key = KeyPair::generate()?;
    let mut parameters = parameters(
        &format!(
            "Tapestry etcd {purpose} CA {}",
            text::digest(key.der_bytes(), 8)
        ),
        &[],
        now,
        now + CA_LIFETIME,
    )?;
    parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    Ok(Identity {
        certificate: parameters.self_signed(&key)?.pem(),
        key: key.serialize_pem(),
    })
}

fn leaf(
    ca: &Identity,
    common_name: &str,
    names: &[String],
    now: Timestamp,
    end: Timestamp,
) -> anyhow::Result<Identity> {
    let (key, issuer) = (
        KeyPair::generate()?,
        Issuer::from_ca_cert_pem(&ca.certificate, KeyPair::from_pem(&ca.key)?)?,
    );
    let mut parameters = parameters(common_name, names, now, end)?;
    parameters.is_ca = IsCa::ExplicitNoCa;
    parameters.use_authority_key_identifier_extension = true;
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    // A server is a client too: of its peers, and of itself for the JSON gateway.
    parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    parameters
        .extended_key_usages
        .extend((!names.is_empty()).then_some(ExtendedKeyUsagePurpose::ServerAuth));
    Ok(Identity {
        certificate: parameters.signed_by(&key, &issuer)?.pem(),
        key: key.serialize_pem(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_states_of_a_rotation_trust_each_other_and_the_last_forgets_the_first() {
        let now = Timestamp::from_second(1_800_000_000).unwrap();
        let mut states = vec![Authorities::new(None, now).unwrap()];
        let mut state = states[0].clone();
        state.begin_rotation(None, now).unwrap();
        while state.is_rotating() {
            states.push(state.clone());
            state.advance_rotation();
        }
        states.push(state);
        let trusts = |one: &Authorities, other: &Authorities| {
            one.trust()
                .peer
                .contains(&other.signer.as_ref().unwrap().peer.certificate)
        };
        assert!(states.windows(2).all(|two| trusts(&two[0], &two[1])
            && trusts(&two[1], &two[0])
            && two[0].epoch() != two[1].epoch()));
        assert!(!trusts(states.last().unwrap(), &states[0]));
    }

    #[test]
    fn certificates_are_renewed_at_two_thirds_of_their_life() {
        let at = |second: i64| Timestamp::from_second(1_800_000_000 + second).unwrap();
        let (authorities, names) = (
            Authorities::new(None, at(0)).unwrap(),
            ["localhost".to_owned()],
        );
        let order = Order {
            server_names: &names,
            peer_names: &names,
            validity: SignedDuration::from_secs(90),
        };
        let first = authorities.certificates(None, &order, at(0)).unwrap();
        assert!(
            authorities
                .certificates(first.as_ref(), &order, at(59))
                .unwrap()
                == first
        );
        assert!(
            authorities
                .certificates(first.as_ref(), &order, at(60))
                .unwrap()
                != first
        );
    }
}
