//! Faults of processes, nodes and volumes. `old_state` has those of stored objects.

use super::{
    events::Fault,
    objects::{CLAIMS, PODS, path},
    simulator::Simulator,
    world::TENANT,
};

impl Simulator {
    /// `None` if there is nothing for the fault to strike.
    pub async fn inflict(&mut self, fault: Fault) -> Option<()> {
        match fault {
            Fault::WorkerCrashes => {
                self.world.lock().writes_until_crash = Some(self.random.u32(1..12))
            }
            Fault::WatchesLag => self.watch_lag = self.random.u32(1..6),
            Fault::SlowKubelet => self.kubelet_lag = self.random.u32(1..6),
            Fault::StaleMemberList => self.deliver_stale_member_list().await,
            Fault::TightQuota => {
                let mut world = self.world.lock();
                let claims = world.objects.list(CLAIMS, world.site(TENANT)).len();
                world.most_claims = Some(claims + self.random.usize(..2));
            }
            Fault::MembersReturn => {
                let mut world = self.world.lock();
                world.raft.cut_off.clear();
                world.held_down.clear();
            }
            Fault::MemberCrashes
            | Fault::MemberIsCutOff
            | Fault::VolumeIsWiped
            | Fault::ClaimIsDeleted
            | Fault::NodeIsLost
            | Fault::MemberIsDamaged => self.strike_member(fault)?,
            Fault::OlderDisks => self.put_older_disks_back()?,
            Fault::OldObject => self.put_an_object_back()?,
            Fault::OldRecord => self.put_record_back()?,
            Fault::RecordIsDeleted => {
                let mut world = self.world.lock();
                let record = world.record(TENANT)?;
                world.objects.remove(&record.path);
            }
            Fault::OldNamespace => self.apply_old_copy()?,
            Fault::HostIsRestored => self.restore_host()?,
            Fault::StatusIsLost => self.make_a_resource_again()?,
            Fault::AllComeBack => self.bring_all_back_in_any_order().await?,
        }
        Some(())
    }

    /// The next pass but one gets the list of now, as from a leader that was deposed in between.
    async fn deliver_stale_member_list(&mut self) {
        let lists = {
            let raft = &self.world.lock().raft;
            let leaders = raft
                .leaders
                .keys()
                .filter_map(|id| Some((*id, raft.leader_data(*id)?.clone())));
            leaders.collect()
        };
        self.tick().await;
        self.world.lock().stale_member_lists = Some(lists);
    }

    fn strike_member(&mut self, fault: Fault) -> Option<()> {
        let claim = self.pick_object(CLAIMS)?;
        let name = claim.path.name.clone();
        let mut world = self.world.lock();
        world.trace.push(format!("  on {name}"));
        match fault {
            Fault::MemberIsCutOff => {
                world.raft.cut_off.insert(name);
                return Some(());
            }
            Fault::NodeIsLost => {
                world.raft.processes.get(&name)?;
                world.on_dead_nodes.insert(name.clone());
            }
            Fault::VolumeIsWiped => {
                world.raft.volumes.remove(claim.uid());
                self.oracle.may_go_back = true;
            }
            Fault::ClaimIsDeleted => {
                world.objects.delete(&claim.path);
                world
                    .objects
                    .delete(&path(PODS, &claim.path.namespace, &format!("{name}-0")));
                self.oracle.may_go_back = true;
            }
            Fault::MemberIsDamaged => {
                world.was_damaged = true;
                let damage = world.raft.fresh_number();
                world.raft.volumes.get_mut(claim.uid())?.keys.damage = damage;
            }
            _ => {
                world.held_down.insert(name.clone());
            }
        }
        world.raft.processes.remove(&name);
        Some(())
    }

    /// Some volumes are put back from snapshots. The members that keep theirs start later.
    fn put_older_disks_back(&mut self) -> Option<()> {
        let copy = self.pick((0..self.copies.len()).collect())?;
        let mut world = self.world.lock();
        for claim in world.at_site(CLAIMS, TENANT) {
            let name = &claim.path.name;
            let older = self.copies[copy]
                .volumes
                .iter()
                .find(|(volume, _)| volume == claim.uid());
            if let Some((volume, data)) = older.filter(|_| self.random.u8(..3) > 0) {
                world.raft.volumes.insert(volume.clone(), data.clone());
                world
                    .trace
                    .push(format!("  on {name}, at revision {}", data.keys.revision));
            } else if self.random.bool() {
                world.held_down.insert(name.clone());
            }
            world.raft.processes.remove(name);
        }
        self.oracle.may_go_back = true;
        Some(())
    }
}
