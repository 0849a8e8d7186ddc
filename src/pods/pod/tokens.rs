//! Issues a pod's tokens on the host, and renews them before they end.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    ByteString,
    api::{
        authentication::v1::{
            BoundObjectReference, TokenRequest, TokenRequestSpec, TokenRequestStatus,
        },
        core::v1::{Pod, Secret, ServiceAccount, ServiceAccountTokenProjection},
    },
};
use kube::{Resource, api::PostParams};

use crate::{
    k8s::{
        error::{NOT_FOUND, explain, has_code, is_refusal},
        queue::Requeue,
    },
    model::{
        metadata::HasMetadata,
        reason::{Cause, Reason},
        status::now,
    },
    pods::{
        context::Context,
        copies::put,
        error::Error,
        marks::{TOKEN_SECRET, copy_metadata},
        translate::{token_key, token_requests},
    },
};

/// On the Secret: when its tokens are due.
const RENEW_AT: &str = "tapestry.io/renew-at";
/// Like a kubelet: after four fifths of a token's life, and at least once a day.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(24);

/// Says when to come back.
pub async fn keep_fresh(context: &Context, host: &Pod, bound: &Pod) -> Result<Requeue, Error> {
    let is_on = context.terms.settings.host_api_server.is_some();
    let Some(name) = bound.annotation(TOKEN_SECRET).filter(|_| is_on) else {
        return Ok(Requeue::Never);
    };
    let lent = context.lent_namespace(host.namespace())?;
    let present = lent.secrets.get(host.namespace(), name);
    if let Some(due) = present.and_then(|secret| due_at(&secret, bound))
        && now() < due
    {
        return Ok(come_back_at(due));
    }

    let issued_at = now();
    let mut due = issued_at + LONGEST_WAIT;
    let mut data = BTreeMap::new();
    for (index, wanted) in token_requests(host).iter().enumerate() {
        let issued = issue(context, host, wanted).await.map_err(of_tenant)?;
        let life = issued_at.duration_until(issued.expiration_timestamp.0);
        due = due.min(issued_at + life / 5 * 4);
        data.insert(token_key(index), ByteString(issued.token.into_bytes()));
    }

    let mut metadata = copy_metadata(context.binding(), name, host);
    let annotations = metadata.annotations.get_or_insert_default();
    annotations.insert(RENEW_AT.into(), due.to_string());
    // The bound cluster then removes the Secret with its pod, even while Tapestry is away.
    metadata.owner_references = Some(Vec::from_iter(bound.owner_ref(&())));
    let secret = Secret {
        metadata,
        type_: Some("Opaque".into()),
        data: Some(data),
        ..Secret::default()
    };
    put(context, &lent.secrets, secret).await?;
    Ok(come_back_at(due))
}

/// `None` if the Secret belongs to an earlier pod, and will go with it.
fn due_at(secret: &Secret, bound: &Pod) -> Option<Timestamp> {
    let mut owners = secret.metadata.owner_references.iter().flatten();
    if !owners.any(|owner| owner.uid == bound.uid()) {
        return None;
    }
    secret.annotation(RENEW_AT)?.parse().ok()
}

fn come_back_at(due: Timestamp) -> Requeue {
    let wait = now().duration_until(due).max(SignedDuration::from_secs(1));
    Requeue::After(wait.unsigned_abs())
}

/// A tenant who deletes a service account must hear of it, and the binding need not.
fn of_tenant(error: kube::Error) -> Error {
    if !has_code(&error, NOT_FOUND) && !is_refusal(&error) {
        return error.into();
    }
    let message = format!("the host issues no token: {}", explain(&error));
    Cause::new(Reason::TokenRefused, message).into()
}

/// The token is tied to the host pod, and ends with it.
async fn issue(
    context: &Context,
    host: &Pod,
    wanted: &ServiceAccountTokenProjection,
) -> kube::Result<TokenRequestStatus> {
    let request = TokenRequest {
        spec: TokenRequestSpec {
            audiences: Vec::from_iter(wanted.audience.clone()),
            expiration_seconds: wanted.expiration_seconds,
            bound_object_ref: Some(BoundObjectReference {
                api_version: Some("v1".into()),
                kind: Some("Pod".into()),
                name: Some(host.name().into()),
                uid: Some(host.uid().into()),
            }),
        },
        ..TokenRequest::default()
    };
    let account = host
        .spec
        .as_ref()
        .and_then(|spec| spec.service_account_name.as_deref());
    let api = context.on_host::<ServiceAccount>(host.namespace());
    let issued = api
        .create_token_request(
            account.unwrap_or("default"),
            &PostParams::default(),
            &request,
        )
        .await?;
    let no_token = || kube::Error::Service("the host issued no token".into());
    issued.status.ok_or_else(no_token)
}
