//! Shows how an operation stands: as a live bar on a terminal, and elsewhere as a line for each step.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{
    format,
    names::label_of_target,
    terminal::{BARS, one_line, say},
};
use crate::model::{operation::Operation, status::Progress};

const SPINNER: &str = "{spinner} {prefix} {elapsed:>3} {wide_msg}";
const BAR: &str = "{spinner} {prefix} {elapsed:>3} [{bar:20}] {wide_msg}";
const TICK: Duration = Duration::from_millis(120);
/// A log gets a line for each such part of the work, however often the count moves.
const LINES_OF_PROGRESS: i128 = 10;

pub struct ProgressView {
    label: String,
    /// `None` where there is no terminal.
    bar: Option<ProgressBar>,
    last_step: Option<(String, i128)>,
}

impl ProgressView {
    pub fn new(operation: &Operation) -> Self {
        let label = one_line(label_of_target(&operation.target));
        let bar = (!BARS.is_hidden()).then(|| {
            let bar = BARS.add(ProgressBar::no_length().with_style(style(SPINNER)));
            bar.set_prefix(label.clone());
            bar.enable_steady_tick(TICK);
            bar
        });
        Self {
            label,
            bar,
            last_step: None,
        }
    }

    pub fn show(&mut self, operation: &Operation) {
        let progress = operation.progress.as_ref();
        let text = match progress {
            Some(progress) => format!("{}: {}", in_words(progress), operation.message),
            None => operation.message.clone(),
        };

        let Some(bar) = &self.bar else {
            let step = (operation.message.clone(), progress.map_or(0, part_done));
            if self.last_step.replace(step.clone()) != Some(step) {
                say(format!("{}: {text}", self.label));
            }
            return;
        };
        if let Some(progress) = progress {
            bar.set_length(progress.total.unsigned_abs());
            bar.set_position(progress.done.unsigned_abs());
            bar.set_style(style(BAR));
        }
        bar.set_message(one_line(text));
    }
}

impl Drop for ProgressView {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            BARS.remove(bar);
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template);
    style
        .unwrap_or(ProgressStyle::default_spinner())
        .progress_chars("=> ")
}

fn part_done(progress: &Progress) -> i128 {
    i128::from(progress.done) * LINES_OF_PROGRESS / i128::from(progress.total.max(1))
}

pub fn in_words(progress: &Progress) -> String {
    let Progress { done, total, unit } = progress;
    if unit == "bytes" {
        return format!("{} of {}", format::bytes(*done), format::bytes(*total));
    }
    format!("{done} of {total} {unit} done")
}
