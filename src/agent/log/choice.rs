//! Chooses the base and the part of the log that lead to a target, or says why none do. No I/O.

use super::{
    catalog::{Base, Catalog, Timeline},
    windows::{Window, leading_base, windows_of},
};
use crate::model::recovery::{Goal, RecoveryWindow};

const TIMELINES_NAMED: usize = 4;

pub struct Choice<'a> {
    pub timeline: &'a Timeline,
    pub base: &'a Base,
    /// The log is applied up to here, or until a revision is later than the target's time.
    pub last_revision: i64,
}

/// The error is a sentence for the user. `only` is the timeline that the target names.
pub fn choose<'a>(
    catalog: &'a Catalog,
    goal: Goal,
    only: Option<&str>,
) -> Result<Choice<'a>, String> {
    let is_wanted = |timeline: &&Timeline| only.is_none_or(|id| timeline.id == id);
    let timelines: Vec<_> = catalog.timelines.iter().filter(is_wanted).collect();
    if timelines.is_empty() {
        return Err(match only {
            Some(id) => format!("the folder has no timeline {id}"),
            None => {
                "the folder has no log; it must be the NAMESPACE/CLUSTER of a continuous schedule"
                    .into()
            }
        });
    }

    let windows: Vec<_> = timelines
        .iter()
        .flat_map(|timeline| windows_of(timeline))
        .collect();
    let choice = match goal {
        Goal::Time(_) => by_time(&windows, goal),
        Goal::Revision(_) => by_revision(&windows, goal)?,
        Goal::Latest => latest(
            &timelines,
            catalog.unlogged_base.as_ref().filter(|_| only.is_none()),
        )?,
    };
    choice.ok_or_else(|| format!("{goal} cannot be restored; {}", nearest(&windows, goal)))
}

fn begins_after(span: &RecoveryWindow, goal: Goal) -> bool {
    match goal {
        Goal::Time(time) => time < span.first_time,
        Goal::Revision(revision) => revision < span.first_revision,
        Goal::Latest => false,
    }
}

fn ends_before(span: &RecoveryWindow, goal: Goal) -> bool {
    match goal {
        Goal::Time(time) => span.last_time < time,
        Goal::Revision(revision) => span.last_revision < revision,
        Goal::Latest => true,
    }
}

/// From the newest base that is certainly not past the goal.
fn within<'a>(window: &Window<'a>, goal: Goal) -> Option<Choice<'a>> {
    if ends_before(&window.span, goal) {
        return None;
    }
    let base = window.bases.iter().rfind(|base| match goal {
        Goal::Time(time) => base.facts.taken_at <= time,
        Goal::Revision(revision) => base.facts.last_revision <= revision,
        Goal::Latest => true,
    })?;
    let last_revision = match goal {
        Goal::Revision(revision) => revision,
        Goal::Time(_) | Goal::Latest => window.span.last_revision,
    };
    Some(Choice {
        timeline: window.timeline,
        base,
        last_revision,
    })
}

/// Where timelines overlap, the one that began last was serving.
fn by_time<'a>(windows: &[Window<'a>], goal: Goal) -> Option<Choice<'a>> {
    windows.iter().rev().find_map(|window| within(window, goal))
}

fn by_revision<'a>(windows: &[Window<'a>], goal: Goal) -> Result<Option<Choice<'a>>, String> {
    let mut choices: Vec<_> = windows
        .iter()
        .filter_map(|window| within(window, goal))
        .collect();
    if choices.len() > 1 {
        let timelines: Vec<_> = choices.iter().map(|choice| choice.timeline).collect();
        return Err(ambiguous(
            &format!("several timelines have {goal}"),
            &timelines,
        ));
    }
    Ok(choices.pop())
}

/// A cluster that was deleted and made again has its predecessor's folder, and none of its data.
fn latest<'a>(
    timelines: &[&'a Timeline],
    unlogged: Option<&Base>,
) -> Result<Option<Choice<'a>>, String> {
    let Some(timeline) = timelines
        .iter()
        .copied()
        .max_by_key(|timeline| timeline.end_time())
    else {
        return Ok(None);
    };
    if let Some(base) = unlogged.filter(|base| base.facts.taken_at > timeline.end_time()) {
        return Err(format!(
            "the snapshot {} of {} is newer than the log; restore it with no target, or set target.timeline to {}",
            base.file, base.facts.taken_at, timeline.id
        ));
    }
    let is_unrelated = |other: &&Timeline| !timeline.carries_on(other) && !other.bases.is_empty();
    if timelines.iter().any(is_unrelated) {
        return Err(ambiguous(
            "the folder has timelines of unrelated etcd clusters",
            timelines,
        ));
    }

    let last_revision = timeline.end_revision();
    Ok(leading_base(timeline).map(|base| Choice {
        timeline,
        base,
        last_revision,
    }))
}

fn ambiguous(what: &str, timelines: &[&Timeline]) -> String {
    let describe = |timeline: &&Timeline| {
        format!(
            "{} ({} to {})",
            timeline.id,
            timeline.start.started_at,
            timeline.end_time()
        )
    };
    let newest: Vec<_> = timelines
        .iter()
        .rev()
        .take(TIMELINES_NAMED)
        .map(describe)
        .collect();
    format!(
        "{what}; set target.timeline to one of {}",
        newest.join(", ")
    )
}

fn nearest(windows: &[Window], goal: Goal) -> String {
    let spans = || windows.iter().map(|window| &window.span);
    let earlier = spans().filter(|span| ends_before(span, goal));
    let later = spans().filter(|span| begins_after(span, goal));
    let (before, after) = match goal {
        Goal::Revision(_) => (
            earlier.max_by_key(|span| span.last_revision),
            later.min_by_key(|span| span.first_revision),
        ),
        Goal::Time(_) | Goal::Latest => (
            earlier.max_by_key(|span| span.last_time),
            later.min_by_key(|span| span.first_time),
        ),
    };

    let mut points = Vec::new();
    if let Some(span) = before {
        points.push(format!(
            "before it is revision {} at {} (timeline {})",
            span.last_revision, span.last_time, span.timeline
        ));
    }
    if let Some(span) = after {
        points.push(format!(
            "after it is revision {} at {} (timeline {})",
            span.first_revision, span.first_time, span.timeline
        ));
    }
    if points.is_empty() {
        return "no point can, because the log has no sound base".into();
    }
    format!("the nearest good point {}", points.join(", and "))
}
