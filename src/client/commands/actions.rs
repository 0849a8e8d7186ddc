//! The commands that ask a controller to do something once.

use http::Method;

use crate::{
    client::{
        api::Request,
        change::{Change, ChangeOptions},
        error::{Error, Result},
        format::NONE,
        names,
        session::Session,
    },
    model::{
        cluster::EtcdClusterSpec,
        cluster_status::EtcdClusterStatus,
        kind::{Key, Kind},
    },
};

#[derive(clap::Args)]
pub struct Subject {
    /// The resource, as NAME or KIND/NAME
    name: String,
    #[command(flatten)]
    options: ChangeOptions,
}

impl Subject {
    /// `route` is the action's path below the resource, which is of one of the `kinds`.
    pub async fn ask(self, session: &Session, kinds: &[Kind], route: &[&str]) -> Result {
        let key = names::key(&self.name, kinds, &session.namespace)?;
        post(
            &Change::begin(session, &self.options),
            &key,
            route,
            &route.join(" "),
        )
        .await
    }
}

async fn post(change: &Change<'_>, key: &Key, route: &[&str], action: &str) -> Result {
    let request = Request::resource(key).below(route).method(Method::POST);
    change
        .make(key, request, &format!("asked to {action}"))
        .await
}

#[derive(clap::Args)]
pub struct RotateCa {
    /// Take only this stage, so that clients can follow in between
    #[arg(long, value_parser = ["trust", "switch", "drop"])]
    stage: Option<String>,
    #[command(flatten)]
    cluster: Subject,
}

impl RotateCa {
    pub async fn run(self, session: &Session) -> Result {
        let mut route = vec!["rotate-ca"];
        route.extend(self.stage.as_deref());
        self.cluster
            .ask(session, &[Kind::EtcdCluster], &route)
            .await
    }
}

/// An action on one of the things that a cluster's status lists.
#[derive(clap::Args)]
pub struct Part {
    /// The cluster
    name: String,
    /// As `tapestry status` names it
    part: String,
    #[command(flatten)]
    options: ChangeOptions,
}

impl Part {
    pub async fn replace(self, session: &Session) -> Result {
        let change = Change::begin(session, &self.options);
        let (key, status) = self.read_cluster(session).await?;
        let members = status.members.iter();
        self.find(members, |member| &member.name, &key, "members")?;

        let action = format!("replace {}", self.part);
        post(&change, &key, &["members", &self.part, "replace"], &action).await
    }

    pub async fn accept(self, session: &Session) -> Result {
        let change = Change::begin(session, &self.options);
        let (key, status) = self.read_cluster(session).await?;
        let choice = self.find(status.choices.iter(), |choice| &choice.id, &key, "choices")?;

        change.confirm(&[
            format!("The choice for {key} is: {}", choice.description),
            "Writes that this data lacks are lost from the cluster. The claims that the choice \
             goes against are kept for a while, by default a day."
                .into(),
        ])?;
        let action = format!("accept {}", self.part);
        post(&change, &key, &["choices", &self.part, "accept"], &action).await
    }

    pub async fn discard(self, session: &Session) -> Result {
        let change = Change::begin(session, &self.options);
        let (key, status) = self.read_cluster(session).await?;
        let claims = status.retired_claims.iter();
        let claim = self.find(claims, |claim| &claim.name, &key, "retired claims")?;

        let content = match claim.reason.known() {
            Some(reason) if reason.is_redundant() => {
                "It held no write that the cluster lacked then"
            }
            _ => "It may hold writes that the cluster lacks",
        };
        change.confirm(&[format!(
            "This destroys the volume {} of {key}, which was retired as {}. {content}, and \
             nothing can be restored from it afterwards.",
            claim.name, claim.reason
        )])?;
        let action = format!("discard {}", self.part);
        post(
            &change,
            &key,
            &["retired-claims", &self.part, "discard"],
            &action,
        )
        .await
    }

    async fn read_cluster(&self, session: &Session) -> Result<(Key, EtcdClusterStatus)> {
        let key = session.key(Kind::EtcdCluster, &self.name)?;
        let cluster = session.api.get(&key).await?.typed::<EtcdClusterSpec>()?;
        Ok((key, cluster.status))
    }

    fn find<'a, T>(
        &self,
        all: impl Iterator<Item = &'a T>,
        name_of: impl Fn(&T) -> &String,
        cluster: &Key,
        plural: &str,
    ) -> Result<&'a T> {
        let mut others = Vec::new();
        for one in all {
            if *name_of(one) == self.part {
                return Ok(one);
            }
            others.push(name_of(one).as_str());
        }
        let others = if others.is_empty() {
            NONE.into()
        } else {
            others.join(", ")
        };
        Err(Error::refused(format!(
            "{} is not one of the {plural} of {cluster}, which are: {others}",
            self.part
        )))
    }
}
