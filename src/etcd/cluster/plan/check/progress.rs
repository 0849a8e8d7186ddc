//! Holds the data that serves to the high-water mark: it must be the latest etcd cluster that is known,
//! and at no lower revision than has been seen.

use super::checker::{Checker, Doubt, how_to_accept};
use crate::{
    etcd::cluster::record::hex,
    model::{
        cluster_status::Choice,
        high_water::HighWaterMark,
        reason::{Cause, Reason},
    },
};

impl Checker<'_> {
    /// Unless it gives a doubt, it leaves a mark that is about the record's etcd cluster.
    pub fn check_cluster_id(&mut self) -> Result<(), Doubt> {
        let Some(cluster_id) = self.record.cluster_id else {
            return Ok(());
        };
        let since = self.record.serving_since;
        let Some(mark) = self.mark.clone() else {
            self.begin_mark(cluster_id);
            return Ok(());
        };
        let is_record_later = match since {
            Some(since) => since > mark.serving_since,
            // The record is of format 1, which may have been written during a rollback.
            None => {
                mark.cluster_id != hex(cluster_id)
                    && self.record.restored_from.contains(&mark.cluster_id)
            }
        };
        if is_record_later {
            self.begin_mark(cluster_id);
            return Ok(());
        }
        if mark.cluster_id == hex(cluster_id) {
            self.record.serving_since = Some(mark.serving_since);
            return Ok(());
        }

        let description = format!("go on with the etcd cluster {}", hex(cluster_id));
        let choice = self.choice("replaced", Some(cluster_id), description);
        if self.take_up(&choice) {
            self.record.serving_since = None;
            self.begin_mark(cluster_id);
            return Ok(());
        }
        let seen = format!(
            "the etcd cluster {} was put in service at {}, but the members are those of {}, which it \
             had replaced; was the host restored from a backup",
            mark.cluster_id,
            mark.serving_since,
            hex(cluster_id)
        );
        Err(went_back(
            &seen,
            "restore a backup with the type Replace",
            choice,
        ))
    }

    fn begin_mark(&mut self, cluster_id: u64) {
        let fresh = self.evidence.fresh_since(&self.record);
        let since = *self.record.serving_since.get_or_insert(fresh);
        self.mark = Some(HighWaterMark::new(hex(cluster_id), since));
    }

    /// Writes go on after a revision has fallen, and soon hide that. So the mark remembers it.
    pub fn check_revision(&mut self) -> Result<(), Doubt> {
        let (Some(mut mark), Some(cluster_id)) = (self.mark.clone(), self.record.cluster_id) else {
            return Ok(());
        };
        let view = self.view();
        let trusted = self.record.members.iter().filter(|member| !member.damaged);
        let answers: Vec<_> = trusted
            .filter_map(|member| Some((member.name.clone(), view.status(&member.name)?)))
            .collect();
        let serving = answers.iter().filter(|(_, status)| status.serves);
        let (behind, ahead): (Vec<_>, Vec<_>) =
            serving.partition(|(_, status)| status.revision < mark.revision);
        let fell_to = behind.iter().map(|(_, status)| status.revision).max();
        let behind: Vec<_> = behind.into_iter().map(|(name, _)| name.clone()).collect();

        let most_are_ahead = ahead.len() > view.voters().count() / 2;
        if mark.fell_to.is_none() && (behind.is_empty() || most_are_ahead) {
            let revisions = answers.iter().map(|(_, status)| status.revision);
            mark.revision = revisions.fold(mark.revision, i64::max);
            self.mark = Some(mark);
            self.set_aside(&behind);
            return Ok(());
        }

        mark.fell_to = mark.fell_to.or(fell_to);
        mark.note_behind(behind);
        self.mark = Some(mark.clone());
        self.halt_on_fallen_revision(&mark, cluster_id)
    }

    fn halt_on_fallen_revision(
        &mut self,
        mark: &HighWaterMark,
        cluster_id: u64,
    ) -> Result<(), Doubt> {
        let voters = self.view().voters().map(|member| member.name.clone());
        let others: Vec<_> = voters
            .filter(|name| !mark.members_behind.contains(name))
            .collect();
        let behind = mark.members_behind.join(", ");
        let description = format!("go on with the data of {behind}");
        let choice = self.choice("revision", Some(cluster_id), description);
        if self.take_up(&choice) {
            // The others would go on with a history that the cluster no longer has.
            if others.len() < self.view().voters().count() {
                self.set_aside(&others);
            }
            self.record.serving_since = None;
            self.begin_mark(cluster_id);
            return Ok(());
        }

        let seen = format!(
            "the revision went back from {} to {} on {behind}; were older disks put back",
            mark.revision,
            mark.fell_to.unwrap_or_default()
        );
        let restore = match others.first() {
            Some(ahead) => format!(
                "member {ahead} may have the lost writes, and is kept: make an EtcdRestore of the type \
                 Replace with claimName {ahead}"
            ),
            None => "restore a backup with the type Replace".into(),
        };
        Err(went_back(&seen, &restore, choice))
    }
}

fn went_back(seen: &str, restore: &str, choice: Choice) -> Doubt {
    let message = format!(
        "{seen}? Nothing is changed; {restore}; or, {}",
        how_to_accept(&choice)
    );
    Doubt {
        cause: Cause::new(Reason::DataWentBack, message),
        choices: vec![choice],
        allows_restore: true,
    }
}
