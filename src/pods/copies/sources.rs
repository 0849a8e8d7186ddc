//! Keeps a copy of a ConfigMap or a Secret for as long as a pod uses it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{
    render,
    write::{Copyable, put, remove},
};
use crate::{
    k8s::{cache::Cache, queue::Requeue},
    model::reason::Cause,
    pods::{
        context::Context,
        error::Error,
        marks::{copy_name, is_own},
        warnings,
        work::{Subject, Work},
    },
};

pub async fn sync_source(context: &Context, source: &Work) -> Result<Requeue, Error> {
    if context.is_labelled_as_lent(&source.namespace) {
        copy_source(context, source).await?;
    }
    Ok(Requeue::Never)
}

pub async fn copy_source(context: &Context, source: &Work) -> Result<(), Error> {
    let lent = context.lent_namespace(&source.namespace)?;
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(source);
    let lock = &context.copy_locks[hash as usize % context.copy_locks.len()];
    let _one_at_a_time = lock.lock().await;

    if source.subject == Subject::Secret {
        converge(context, &lent.secrets, source, render::secret).await
    } else {
        let render = |binding: &str, original| Ok(render::config_map(binding, original));
        converge(context, &lent.config_maps, source, render).await
    }
}

async fn converge<K: Copyable>(
    context: &Context,
    copies: &Cache<K>,
    source: &Work,
    render: impl Fn(&str, K) -> Result<K, Cause>,
) -> Result<(), Error> {
    let namespace = &source.namespace;
    let name = copy_name(&source.name);
    let is_used = context.uses.lock().is_used(source);

    if is_used
        && let Some(original) = context
            .on_host::<K>(namespace)
            .get_opt(&source.name)
            .await?
    {
        let result = put(
            context,
            copies,
            render(context.binding(), original.clone())?,
        )
        .await;
        if let Err(Error::Refused(cause)) = &result {
            warnings::explain(context, &original, cause).await?;
        }
        return result;
    }
    if let Some(copy) = copies.get(namespace, &name) {
        return remove(context, &*copy).await;
    }

    // The pod names the copy all the same, and must not find something of the lender's there.
    if is_used
        && let Some(present) = context.on_bound::<K>(namespace).get_opt(&name).await?
        && !is_own(&present, context.binding())
    {
        return Err(Error::name_taken(&K::kind(&()), &name));
    }
    Ok(())
}
