//! The arguments of `restore`.

use jiff::{Timestamp, Zoned};

use crate::{
    client::change::{ChangeOptions, DryRun},
    model::{recovery::Goal, units::parse_duration},
};

const DRY_RUN_HELP: &str =
    "Read and check the data, and report what would be restored. Nothing is changed";

#[derive(clap::Args)]
#[command(mut_arg("dry_run", |flag| flag.help(DRY_RUN_HELP)))]
pub struct Restore {
    /// The cluster whose data comes back. If it is gone, it is made again
    pub cluster: String,
    /// The restore's name. The default is the cluster's, with the time
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub dry_run: DryRun,

    /// A backup, or a schedule. The default is the cluster's newest good backup, or with --to its
    /// continuous schedule
    #[arg(
        long,
        visible_alias = "backup",
        value_name = "BACKUP",
        group = "source"
    )]
    #[arg(help_heading = "From where")]
    pub from: Option<String>,
    /// A volume that a member wrote, such as a retired claim
    #[arg(long, group = "source", help_heading = "From where")]
    pub claim: Option<String>,
    /// The member that is furthest ahead, when quorum is lost for good
    #[arg(long, group = "source", help_heading = "From where")]
    pub survivor: bool,
    /// The data that this earlier restore replaced
    #[arg(
        long,
        value_name = "RESTORE",
        group = "source",
        help_heading = "From where"
    )]
    pub undo: Option<String>,
    /// A BackupStore, with --object or --to
    #[arg(long, group = "source", help_heading = "From where")]
    pub store: Option<String>,
    /// A snapshot in that store, as `get objects STORE` lists it
    #[arg(long, requires = "store", help_heading = "From where")]
    pub object: Option<String>,
    /// A Secret whose `identity` is the age key, if it is not the backup's own
    #[arg(long, value_name = "SECRET", help_heading = "From where")]
    pub identity_secret: Option<String>,

    /// A time with its zone, such as 2026-12-27T14:02:59+01:00; or "10m ago"; or latest
    #[arg(long, value_name = "TIME", group = "point", value_parser = parse_point)]
    #[arg(help_heading = "To which point")]
    pub to: Option<Goal>,
    /// One of etcd's revisions
    #[arg(long, group = "point", help_heading = "To which point")]
    pub revision: Option<i64>,
    /// The timeline to look in, where several fit
    #[arg(long, requires = "point", help_heading = "To which point")]
    pub timeline: Option<String>,

    /// Put only the keys under this prefix back, while the cluster runs. It can be repeated
    #[arg(long = "prefix", value_name = "PREFIX", help_heading = "What")]
    pub prefixes: Vec<String>,
    /// Make a new cluster of this name, and leave the other as it is
    #[arg(
        long = "as",
        value_name = "NAME",
        conflicts_with = "prefixes",
        help_heading = "What"
    )]
    pub new_name: Option<String>,
    /// How many members a new cluster has
    #[arg(long, help_heading = "What")]
    pub size: Option<i32>,
    /// The etcd version of a new cluster
    #[arg(long = "version", value_name = "VERSION", help_heading = "What")]
    pub etcd_version: Option<String>,
    /// Leave out the keys that have a lease
    #[arg(long, help_heading = "What")]
    pub drop_leases: bool,
    /// Replace a cluster whose etcd cannot keep the revision from going back
    #[arg(long, help_heading = "What")]
    pub allow_revision_rollback: bool,

    #[command(flatten)]
    pub options: ChangeOptions,
}

fn parse_point(text: &str) -> Result<Goal, &'static str> {
    point_at(text, Timestamp::now())
}

/// A time with no zone is refused: a guess that is wrong by an hour would cost an hour of writes.
fn point_at(text: &str, now: Timestamp) -> Result<Goal, &'static str> {
    let text = text.trim();
    if text.eq_ignore_ascii_case("latest") {
        return Ok(Goal::Latest);
    }
    let time = if text.ends_with("ago") {
        let span = parse_duration(text).ok();
        span.and_then(|span| now.checked_add(span).ok())
    } else {
        let joined = text
            .replace(" UTC", "Z")
            .replace(" +", "+")
            .replace(" -", "-");
        let zoned = joined.parse::<Zoned>().map(|zoned| zoned.timestamp());
        zoned.or_else(|_| joined.parse()).ok()
    };
    time.map(Goal::Time).ok_or(
        "it must be a date and time with its zone, such as 2026-12-27T14:02:59Z or \
         2026-12-27T15:02:59+01:00; or \"10m ago\"; or latest",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_taken_as_people_write_it_but_never_without_its_zone() {
        let now = "2026-12-27T14:12:00Z".parse().unwrap();
        let expected = Goal::Time("2026-12-27T14:02:00Z".parse().unwrap());
        for text in [
            "2026-12-27T14:02:00Z",
            "2026-12-27 15:02+01:00",
            "2026-12-27 09:02:00 -0500",
            "2026-12-27 14:02:00 UTC",
            "2026-12-27T15:02[Europe/Paris]",
            "10m ago",
            "10 minutes ago",
        ] {
            assert_eq!(point_at(text, now), Ok(expected), "{text}");
        }
        for text in [
            "2026-12-27T14:02:00",
            "2026-12-27",
            "14:02",
            "10m",
            "1234",
            "ago",
        ] {
            assert!(point_at(text, now).is_err(), "{text}");
        }
    }
}
