//! Writes and deletes the Kubernetes objects that a plan names. One that cannot be written does not
//! keep the others from it.

use futures::future::{join_all, try_join_all};
use serde_json::{Value, json};

use super::{
    apply_jobs::{start_restore_job, start_trial},
    claim_marks::ClaimMarks,
    error::Error,
    names::{self, APP_LABEL, APP_NAME, CERTIFICATES_ANNOTATION, POD_HASH_ANNOTATION, VOTER_LABEL},
    objects::named,
    observed::PodLabels,
    pass::Pass,
    plan::{Deletion, MemberChanges, ObjectChanges},
    render,
};
use crate::{
    k8s::{self, error::is_over_quota, owned::OwnedObjects, owner::Namespaced, secret::UserSecret},
    model::metadata::HasMetadata,
};

pub async fn apply_objects(pass: &Pass<'_>, changes: &ObjectChanges) -> Result<(), Error> {
    let site = &pass.site_objects;
    let names = &pass.names;
    let existing = &pass.state.objects;
    let record = &pass.plan.step.record;

    // A pod must not start before what it reads is there.
    let bootstrap = render::bootstrap_config_map(&site.owner, names, record);
    let (certificates, bootstrap, marks) = tokio::join!(
        apply_certificates(pass),
        apply(site, bootstrap, &existing.config_maps),
        mark_claims(pass, &changes.claim_marks),
    );
    certificates.and(bootstrap)?;

    let peer_service = render::peer_service(&site.owner, names);
    let client_service = render::client_service(&site.owner, names, record);
    // No client may write to a claim that does not say yet whose data it holds.
    let client_service = async {
        marks?;
        apply(site, client_service, &existing.services).await
    };
    let budget = render::disruption_budget(&site.owner, names, record);
    let (
        network_policy,
        peer_service,
        client_service,
        budget,
        pull_secrets,
        members,
        restore_job,
        trial,
    ) = tokio::join!(
        apply_network_policy(pass),
        apply(site, peer_service, &existing.services),
        client_service,
        apply(site, budget, &existing.budgets),
        copy_pull_secrets(pass, &changes.copy_pull_secrets),
        join_all(
            changes
                .members
                .iter()
                .map(|member| apply_member(pass, member))
        ),
        start_restore_job(pass, changes.start_restore_job.as_ref()),
        start_trial(pass, changes.start_trial.as_ref()),
    );

    if client_service.is_ok() || !changes.deletions_need_client_service {
        try_join_all(
            changes
                .deletions
                .iter()
                .map(|deletion| delete(pass, deletion)),
        )
        .await?;
    }

    let results = [
        network_policy,
        peer_service,
        client_service,
        budget,
        pull_secrets,
        restore_job,
        trial,
    ];
    members.into_iter().chain(results).collect()
}

async fn apply<K: Namespaced>(
    place: &OwnedObjects,
    desired: K,
    existing: &[K],
) -> Result<(), Error> {
    Ok(place
        .apply(&desired, named(existing, desired.name()))
        .await?)
}

async fn apply_network_policy(pass: &Pass<'_>) -> Result<(), Error> {
    let (site, spec) = (&pass.site_objects, &pass.plan.step.record.spec);
    let existing = &pass.state.objects.network_policies;
    let Some(settings) = spec.wanted_network_policy() else {
        return Ok(delete_named(site, existing, &pass.names.prefix).await?);
    };
    let own_namespace = spec
        .placement
        .is_none()
        .then_some(pass.context.host.policy.namespace.as_str());
    apply(
        site,
        render::network_policy(&site.owner, &pass.names, settings, own_namespace),
        existing,
    )
    .await
}

async fn apply_certificates(pass: &Pass<'_>) -> Result<(), Error> {
    let Some(certificates) = &pass.plan.trust.certificates else {
        return Ok(());
    };
    let existing = &pass.state.objects;
    let for_members =
        render::member_tls_secret(&pass.site_objects.owner, &pass.names, certificates);
    let for_clients = render::client_tls_secret(&pass.host_objects.owner, certificates);
    tokio::try_join!(
        apply(&pass.site_objects, for_members, &existing.secrets),
        apply(&pass.host_objects, for_clients, &existing.host_secrets),
    )?;
    Ok(())
}

async fn mark_claims(pass: &Pass<'_>, marks: &[(String, ClaimMarks)]) -> kube::Result<()> {
    let mut patches = Vec::new();
    for (name, marks) in marks {
        if let Some(claim) = named(&pass.state.objects.claims, name) {
            patches.push(pass.site_objects.patch(claim, marks.to_patch()));
        }
    }
    try_join_all(patches).await?;
    Ok(())
}

async fn copy_pull_secrets(pass: &Pass<'_>, originals: &[String]) -> Result<(), Error> {
    for name in originals {
        let original = UserSecret::read(
            &pass.host_objects.client,
            &pass.host_objects.namespace,
            name,
        )
        .await?;
        let config = original
            .value(render::DOCKER_CONFIG_KEY)
            .map_err(Error::PullSecret)?;
        let copy = render::pull_secret(&pass.site_objects.owner, &pass.names, name, &config);
        apply(&pass.site_objects, copy, &pass.state.objects.secrets).await?;
    }
    Ok(())
}

async fn apply_member(pass: &Pass<'_>, changes: &MemberChanges) -> Result<(), Error> {
    let site = &pass.site_objects;
    let record = &pass.plan.step.record;
    let member = &changes.member;

    if changes.create_claim {
        create_claim(pass, &member.name).await?;
    }
    if changes.apply_stateful_set {
        let stateful_set = render::stateful_set(&site.owner, &pass.names, record, member);
        apply(site, stateful_set, &pass.state.objects.stateful_sets).await?;
    }
    if let Some(labels) = &changes.relabel_pod {
        relabel_pod(pass, &member.name, labels).await?;
    }
    if let Some(hash) = &changes.add_pod_hash {
        let patch = json!({"metadata": {"annotations": {POD_HASH_ANNOTATION: hash}}});
        patch_pod(pass, &member.name, patch).await?;
    }
    if let Some(claim) = named(&pass.state.objects.claims, &member.name)
        && let Some(patch) = render::claim_label_patch(claim, &record.spec.pod.safe_labels())
    {
        site.patch(claim, patch).await?;
    }
    if changes.grow_claim {
        grow_claim(pass, &member.name).await?;
    }
    Ok(())
}

async fn create_claim(pass: &Pass<'_>, name: &str) -> Result<(), Error> {
    let site = &pass.site_objects;
    let record = &pass.plan.step.record;
    let claim = render::claim(&site.owner, name, &record.spec);
    match site.apply(&claim, None).await {
        Err(k8s::error::Error::Api(refusal)) if is_over_quota(&refusal) => {
            Err(Error::StorageQuota {
                claim: name.into(),
                refusal: Box::new(refusal),
                advice: pass.view().storage_advice(),
            })
        }
        result => Ok(result?),
    }
}

async fn relabel_pod(pass: &Pass<'_>, member: &str, labels: &PodLabels) -> kube::Result<()> {
    let app = (!labels.is_apart).then_some(APP_NAME);
    // In a merge patch, null removes a key.
    let patch = json!({"metadata": {
        "labels": {VOTER_LABEL: labels.voter, APP_LABEL: app},
        "annotations": {CERTIFICATES_ANNOTATION: labels.certificates_hash},
    }});
    patch_pod(pass, member, patch).await
}

async fn patch_pod(pass: &Pass<'_>, member: &str, patch: Value) -> kube::Result<()> {
    match named(&pass.state.objects.pods, &names::pod(member)) {
        Some(pod) => pass.site_objects.patch(pod, patch).await,
        None => Ok(()),
    }
}

async fn grow_claim(pass: &Pass<'_>, name: &str) -> Result<(), Error> {
    let Some(claim) = named(&pass.state.objects.claims, name) else {
        return Ok(());
    };
    let size = pass.plan.step.record.spec.storage.size.to_string();
    let patch = json!({"spec": {"resources": {"requests": {"storage": size}}}});
    let result = pass.site_objects.patch(claim, patch).await;
    result.map_err(|refusal| Error::ResizeRefused {
        claim: name.into(),
        refusal: Box::new(refusal),
    })
}

/// Nothing waits for a deleted object to go: on a node that is cut off, it never does.
async fn delete(pass: &Pass<'_>, deletion: &Deletion) -> kube::Result<()> {
    let site = &pass.site_objects;
    let existing = &pass.state.objects;
    match deletion {
        Deletion::StatefulSet(name) => delete_named(site, &existing.stateful_sets, name).await,
        Deletion::Claim(name) => delete_named(site, &existing.claims, name).await,
        Deletion::Job(name) => delete_named(site, &existing.jobs, name).await,
        Deletion::Secret(name) => delete_named(site, &existing.secrets, name).await,
    }
}

async fn delete_named<K: Namespaced>(
    site: &OwnedObjects,
    existing: &[K],
    name: &str,
) -> kube::Result<()> {
    match named(existing, name) {
        Some(object) => site.delete(object).await,
        None => Ok(()),
    }
}
