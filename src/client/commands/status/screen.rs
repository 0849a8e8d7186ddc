//! Draws the screen of `status`. No I/O.

use super::{advice::Problem, facts::Facts};
use crate::{
    client::{
        backups::newest_good,
        format::{self, Columns, NONE},
        loss, progress,
        resource::Typed,
        terminal::one_line,
    },
    model::{
        backup::EtcdBackupSpec,
        cluster_status::{MemberRole, MemberStatus},
        condition::ConditionType,
        phase::Phase,
    },
};

const NEWEST_WINDOWS: usize = 3;

#[derive(Default)]
struct Summary(Vec<Vec<String>>);

impl Summary {
    fn add(&mut self, name: &str, value: impl ToString) {
        self.0.push(vec![name.into(), value.to_string()]);
    }
}

pub fn draw(facts: &Facts, problems: &[Problem]) -> String {
    let mut summary = Summary::default();
    add_state(&mut summary, facts);
    add_data(&mut summary, facts);
    add_backups(&mut summary, facts);
    add_work(&mut summary, facts);

    let mut sections = vec![Columns::default().lay_out(&summary.0)];
    let members = &facts.cluster.status.members;
    if !members.is_empty() {
        let header = [
            "MEMBER", "ROLE", "READY", "VERSION", "SIZE", "IN USE", "NODE",
        ];
        sections.push(format::table(&header, members.iter().map(member_row)));
    }
    sections.push(draw_problems(facts, problems));
    sections.join("\n\n")
}

fn add_state(summary: &mut Summary, facts: &Facts) {
    let Typed {
        resource,
        spec,
        status,
    } = &facts.cluster;
    let mut name = format!("{}/{}", resource.key.namespace, resource.key.name);
    if let Some(binding) = spec.binding() {
        name += &format!(", on the binding {binding}");
    }
    if resource.is_made_with_kubectl() {
        name += ", made with kubectl, and changed only with it";
    }
    summary.add("Cluster", name);

    match status.common.condition(ConditionType::Ready) {
        Some(ready) => summary.add(
            "State",
            format!("{}: {}", status.common.phase, ready.message),
        ),
        None => summary.add("State", "no worker has reported on it yet"),
    }
    summary.add(
        "Members",
        format!("{} serve, of {} wanted", status.ready_replicas, spec.size),
    );
    let leader = status
        .members
        .iter()
        .find(|member| member.role == MemberRole::Leader);
    summary.add("Leader", leader.map_or(NONE, |leader| &leader.name));

    match status.version.as_deref() {
        Some(running) if running == spec.version => summary.add("Version", running),
        running => summary.add(
            "Version",
            format!(
                "{}, and {} is wanted",
                running.unwrap_or(NONE),
                spec.version
            ),
        ),
    }
    if !status.client_endpoints.is_empty() {
        summary.add("Endpoints", status.client_endpoints.join(","));
    }
    if !status.external_endpoints.is_empty() {
        summary.add("From outside", status.external_endpoints.join(","));
    }
}

fn add_data(summary: &mut Summary, facts: &Facts) {
    let Typed { spec, status, .. } = &facts.cluster;
    let storage = status.storage_in_use();
    if let (Some(size), Some(quota)) = (storage.database_bytes, storage.quota_bytes) {
        let percent = i128::from(size) * 100 / i128::from(quota.max(1));
        summary.add(
            "Database",
            format!(
                "{}, {percent}% of its quota of {}; the spec asks for volumes of {}",
                format::bytes(size),
                format::bytes(quota),
                spec.storage.size
            ),
        );
    }
    if let (Some(revision), Some(time)) = (status.revision, status.last_sync_time) {
        let age = format::span(facts.now.duration_since(time));
        summary.add(
            "Revision",
            format!("{revision}; it and the sizes were read {age} ago"),
        );
    }

    match status.certificates_expire_at {
        Some(end) => summary.add(
            "Certificates",
            format!("end at {}", format::time_and_distance(end, facts.now)),
        ),
        None if spec.security.tls.enabled => summary.add("Certificates", "none yet"),
        None => summary.add("Certificates", "none: TLS is off"),
    }
    if let Some(rotation) = &status.ca_rotation {
        summary.add("CA rotation", &rotation.stage);
    }
    for claim in &status.retired_claims {
        let until = format::time_and_distance(claim.until, facts.now);
        summary.add(
            "Retired claim",
            format!("{} ({}), kept until {until}", claim.name, claim.reason),
        );
    }
}

fn add_backups(summary: &mut Summary, facts: &Facts) {
    let status = &facts.cluster.status;
    let backups = facts.backups.iter();
    let count = backups
        .filter(|backup| backup.status.common.phase == Phase::Completed)
        .count();
    let newest = newest_good(&facts.backups, Some(status));
    match newest.and_then(|backup| Some((backup.name(), backup.status.completion_time?))) {
        Some((name, time)) => {
            let time = format::time_and_distance(time, facts.now);
            summary.add("Last backup", format!("{name}, of {time}; {count} in all"));
        }
        _ => summary.add("Last backup", NONE),
    }

    for schedule in facts.schedules() {
        summary.add("Schedule", describe_schedule(schedule, facts));
    }

    let mut has_window = false;
    for schedule in facts.schedules() {
        let windows = schedule.status.windows.as_deref().unwrap_or_default();
        for window in &windows[windows.len().saturating_sub(NEWEST_WINDOWS)..] {
            has_window = true;
            summary.add("Recovery window", format::window(window));
        }
        if !windows.is_empty() && schedule.status.common.is_true(ConditionType::Archiving) {
            summary.add(
                "",
                format!(
                    "{} is recording, so later moments can be restored too",
                    schedule.name()
                ),
            );
        }
    }
    if !has_window {
        summary.add(
            "Recovery window",
            "none: only whole backups can be restored",
        );
    }
}

fn describe_schedule(schedule: &Typed<EtcdBackupSpec>, facts: &Facts) -> String {
    let line = schedule.spec.schedule.as_deref().unwrap_or_default();
    let mut text = format!("{}: {line}", schedule.name());
    if schedule.spec.continuous.is_some() {
        text += ", continuous";
    }
    if schedule.spec.suspend {
        text += ", suspended";
    } else if let Some(next) = schedule.status.next_run_time {
        text += &format!(", next at {}", format::time_and_distance(next, facts.now));
    }
    text
}

fn add_work(summary: &mut Summary, facts: &Facts) {
    for restore in &facts.open_restores {
        let ready = restore.status.common.condition(ConditionType::Ready);
        summary.add(
            "Under way",
            format!(
                "the {:?} restore {}, from {}: {}",
                restore.spec.restore_type,
                restore.name(),
                loss::restore::source_of(&restore.spec),
                ready.map_or("it has not begun", |ready| &ready.message)
            ),
        );
    }
    for operation in &facts.open_operations {
        let mut text = format!(
            "{} by {}: {}",
            operation.verb, operation.actor, operation.message
        );
        if let Some(progress) = &operation.progress {
            text += &format!(" ({})", progress::in_words(progress));
        }
        summary.add("Under way", text);
    }
}

fn member_row(member: &MemberStatus) -> Vec<String> {
    let size = |bytes: Option<i64>| bytes.map_or(NONE.into(), format::bytes);
    vec![
        member.name.clone(),
        member.role.to_string(),
        if member.ready { "yes" } else { "no" }.into(),
        member.version.clone().unwrap_or(NONE.into()),
        size(member.db_size),
        size(member.db_size_in_use),
        member.node_name.clone().unwrap_or(NONE.into()),
    ]
}

fn draw_problems(facts: &Facts, problems: &[Problem]) -> String {
    if problems.is_empty() && facts.cluster.status.common.is_true(ConditionType::Ready) {
        return "Nothing is wrong.".into();
    }
    if problems.is_empty() {
        return "It is not Ready yet. No fault has shown so far.".into();
    }
    let mut lines = vec!["What is wrong, and what to do next".to_owned()];
    for problem in problems {
        lines.push(one_line(format!("  * {}", problem.message)));
        lines.extend(
            problem
                .next
                .iter()
                .map(|step| one_line(format!("      {step}"))),
        );
    }
    lines.join("\n")
}
