//! Starts the Jobs that a plan names: the trial of an image, and the Job of a restore.

use k8s_openapi::api::core::v1::Pod;

use super::{error::Error, names, pass::Pass, record::ActiveRestore, render, trial::ImageTrial};
use crate::{
    etcd::{
        job::{self, Custody, JobUser, credentials},
        staging,
    },
    k8s::{self, error::is_refusal},
    model::metadata::HasMetadata,
};

pub async fn start_trial(pass: &Pass<'_>, trial: Option<&ImageTrial>) -> Result<(), Error> {
    let Some(trial) = trial else {
        return Ok(());
    };
    let site = &pass.site_objects;
    match site
        .apply(&render::trial_job(&site.owner, trial), None)
        .await
    {
        Err(k8s::error::Error::Api(refusal)) if is_refusal(&refusal) => {
            Err(Error::TrialRefused(Box::new(refusal)))
        }
        result => Ok(result?),
    }
}

pub async fn start_restore_job(
    pass: &Pass<'_>,
    restore: Option<&ActiveRestore>,
) -> Result<(), Error> {
    let Some(restore) = restore else {
        return Ok(());
    };
    let source = &restore.source;
    // The claim may be another cluster's, so its pod is not among those that were observed.
    if let Some(claim) = &source.claim_name
        && pass
            .site_objects
            .api::<Pod>()
            .get_opt(&names::pod(claim))
            .await?
            .is_some()
    {
        let claim = claim.clone();
        return Err(Error::SourceInUse { claim });
    }

    let mut request = render::restore_job(
        &pass.names,
        &pass.plan.step.record.spec,
        restore,
        &pass.context.agent_image,
    );
    let (context, tenant) = (pass.context, pass.cluster.namespace());
    request.task.identity = credentials::identity_for(&context.host, tenant, source).await?;
    if source.store_name().is_none() {
        let user = JobUser {
            namespace: tenant,
            is_on_bound_cluster: pass.cluster.spec.placement.is_some(),
        };
        credentials::add_keys(&context.host, user, Custody::Tenant, &mut request).await?;
    } else if !staging::read_without_keys(context, tenant, &restore.id, &mut request).await? {
        // The end of the staging changes the restore's status, and that wakes the cluster.
        return Ok(());
    }
    Ok(job::client::start(&pass.site_objects, &request).await?)
}
