//! Decides a cluster's CAs and certificates from what is stored and what is asked. No I/O.

use jiff::Timestamp;

use super::names::Names;
use crate::{
    etcd::pki::{Authorities, Certificates, Identity, Order},
    model::{cluster::Tls, status::Cause, units::duration},
};

#[derive(Clone, Default, PartialEq)]
pub struct Trust {
    /// None without TLS, or when they are lost.
    pub authorities: Option<Authorities>,
    pub certificates: Option<Certificates>,
}

pub struct Asked<'a> {
    pub tls: &'a Tls,
    /// The user's CA, where the spec names one.
    pub users_ca: Option<Result<Identity, Cause>>,
    /// The token of an open request to rotate.
    pub rotate: Option<&'a str>,
    /// No client or member depends on earlier CAs.
    pub may_begin_anew: bool,
    /// Every member is healthy, and was started with this epoch of the CAs.
    pub settled_on: Option<&'a str>,
}

impl Trust {
    /// What should be stored now, and what the user must be told.
    pub fn next(
        &self,
        asked: &Asked,
        names: &Names,
        now: Timestamp,
    ) -> anyhow::Result<(Self, Option<Cause>)> {
        if !asked.tls.enabled {
            return Ok((Self::default(), None));
        }
        let (users, warning) = match asked.users_ca.clone().transpose() {
            Ok(users) => (users, None),
            Err(cause) => (None, Some(cause)),
        };
        let mut authorities = match (self.authorities.clone(), warning.clone()) {
            (Some(authorities), _) => authorities,
            (None, Some(cause)) => return Err(cause.into()),
            (None, None)
                if asked.may_begin_anew
                    || (asked.rotate.is_some() && self.certificates.is_none()) =>
            {
                Authorities::new(users.clone(), now)?.answering(asked.rotate)
            }
            (None, None) if asked.rotate.is_some() => Authorities::lost(self.certificates.as_ref()),
            (None, None) => {
                let message = format!(
                    "the Secret {} with the CAs is gone, so certificates cannot be renewed; put it back, or call rotate-ca",
                    names.authorities()
                );
                return Ok((self.clone(), Some(Cause::new("CALost", message))));
            }
        };
        let is_asked = asked.rotate.is_some() && asked.rotate != authorities.request.as_deref();
        let is_due = is_asked
            || users
                .as_ref()
                .is_some_and(|users| !authorities.signs_with(users));
        if is_due && warning.is_none() && (!authorities.is_rotating() || self.authorities.is_none())
        {
            authorities.begin_rotation(users, now)?;
            authorities.request = asked.rotate.map(String::from).or(authorities.request);
        } else if authorities.is_rotating() && asked.settled_on == Some(&authorities.epoch()) {
            authorities.advance_rotation();
        }
        let order = Order {
            server_names: &names.server_names(&asked.tls.extra_sans),
            peer_names: &names.peer_names(),
            validity: duration(&asked.tls.validity),
        };
        let certificates = authorities.certificates(self.certificates.as_ref(), &order, now)?;
        Ok((
            Self {
                authorities: Some(authorities),
                certificates,
            },
            warning,
        ))
    }

    pub fn is_rotating(&self) -> bool {
        self.authorities
            .as_ref()
            .is_some_and(Authorities::is_rotating)
    }
}
