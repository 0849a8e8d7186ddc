//! `logs`: prints the end of the members' logs, and can follow them.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::sleep;

use crate::{
    client::{
        api::{
            Request,
            patience::{Outlasts, Patience},
        },
        error::{Error, Result},
        session::Session,
        terminal::{Reader, print, say},
    },
    model::{
        cluster::EtcdClusterSpec,
        kind::{Key, Kind},
        problem_code::ProblemCode,
        replies::MemberLog,
    },
};

/// The API gives no stream, so a log is read again and again.
const FOLLOW_INTERVAL: Duration = Duration::from_secs(2);
const FOLLOW_TAIL: u16 = 1000;

#[derive(clap::Args)]
pub struct Logs {
    /// The cluster
    name: String,
    /// The default is every member, with its name before each line
    member: Option<String>,
    /// How many lines of each, from the end
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..=5000))]
    tail: u16,
    /// The log from before etcd last restarted in its pod
    #[arg(short, long, conflicts_with = "follow")]
    previous: bool,
    /// Go on, and print new lines every two seconds
    #[arg(short, long)]
    follow: bool,
}

impl Logs {
    pub async fn run(self, session: &Session) -> Result {
        let key = session.key(Kind::EtcdCluster, &self.name)?;
        let members = self.members(session, &key).await?;
        if members.is_empty() {
            return Err(Error::refused(format!("{key} has no members yet")));
        }

        let mut errors = Vec::new();
        let mut last_lines = BTreeMap::new();
        for member in members {
            match self.read(session, &key, &member, self.tail).await {
                Ok(lines) if lines.is_empty() => say(format!(
                    "{member} has logged nothing; `tapestry status` shows whether it runs"
                )),
                Ok(lines) => {
                    self.print(&member, &lines)?;
                    last_lines.extend(lines.last().map(|last| (member, last.clone())));
                }
                Err(error) => errors.push(error.at(member)),
            }
        }
        if !self.follow || (last_lines.is_empty() && !errors.is_empty()) {
            return Error::all(errors);
        }
        errors.iter().for_each(say);
        self.follow(session, &key, last_lines).await
    }

    /// `last_lines` has the last line that was printed of each member.
    async fn follow(
        &self,
        session: &Session,
        key: &Key,
        mut last_lines: BTreeMap<String, String>,
    ) -> Result {
        session.api.patience.set(Patience {
            deadline: None,
            outlasts: Outlasts::AnyLater,
        });
        loop {
            sleep(FOLLOW_INTERVAL).await;
            for member in self.members(session, key).await? {
                let lines = match self.read(session, key, &member, FOLLOW_TAIL).await {
                    // Its pod is being made again.
                    Err(error) if error.has_code(ProblemCode::NotReady) => continue,
                    Err(error)
                        if error.has_code(ProblemCode::NotFound) && self.member.is_none() =>
                    {
                        continue;
                    }
                    outcome => outcome?,
                };
                let last = last_lines.get(&member);
                let seen = lines.iter().rposition(|line| Some(line) == last);
                if seen.is_none() && lines.len() >= FOLLOW_TAIL.into() {
                    say(format!("{member}: some lines may have been missed"));
                }

                let new_lines = &lines[seen.map_or(0, |index| index + 1)..];
                if self.print(&member, new_lines)? == Reader::Gone {
                    return Ok(());
                }
                last_lines.extend(new_lines.last().map(|last| (member, last.clone())));
            }
        }
    }

    async fn members(&self, session: &Session, key: &Key) -> Result<Vec<String>> {
        if let Some(member) = &self.member {
            return Ok(vec![member.clone()]);
        }
        let cluster = session.api.get(key).await?.typed::<EtcdClusterSpec>()?;
        Ok(cluster
            .status
            .members
            .into_iter()
            .map(|member| member.name)
            .collect())
    }

    async fn read(
        &self,
        session: &Session,
        key: &Key,
        member: &str,
        tail: u16,
    ) -> Result<Vec<String>> {
        let request = Request::resource(key).below(&["members", member, "logs"]);
        let request = request.with("tail", tail).with("previous", self.previous);
        Ok(session.api.fetch::<MemberLog>(&request).await?.lines)
    }

    fn print(&self, member: &str, lines: &[String]) -> Result<Reader> {
        for line in lines {
            let reader = match self.member {
                Some(_) => print(line)?,
                None => print(format!("[{member}] {line}"))?,
            };
            if reader == Reader::Gone {
                return Ok(reader);
            }
        }
        Ok(Reader::Present)
    }
}
