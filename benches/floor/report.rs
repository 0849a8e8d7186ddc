//! The table of results. It goes to standard output as Markdown, and each run's figures go to
//! standard error.

use crate::measure::{Cost, median};

/// A bound on the ratio of Tapestry's figure to the baseline's.
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

/// One figure of each run, for Tapestry and for its baseline.
#[derive(Default)]
pub struct Runs {
    pub tapestry: Vec<f64>,
    pub baseline: Vec<f64>,
}

impl Runs {
    pub fn print(&self, work: &str, unit: &str, target: Target) {
        let tapestry = median(&self.tapestry);
        let baseline = median(&self.baseline);
        let ratio = tapestry / baseline;
        let (bound, holds) = match target {
            Target::AtMost(limit) => (format!("at most {limit}"), ratio <= limit),
            Target::AtLeast(limit) => (format!("at least {limit}"), ratio >= limit),
        };
        let verdict = if holds { "holds" } else { "**missed**" };

        let tapestry = with_unit(tapestry, unit);
        let baseline = with_unit(baseline, unit);
        println!("| {work} | {tapestry} | {baseline} | {ratio:.2} | {bound}: {verdict} |");
        eprintln!(
            "  each run: {:.2?} against {:.2?}",
            self.tapestry, self.baseline
        );
    }
}

fn with_unit(figure: f64, unit: &str) -> String {
    let decimals = if figure < 100.0 { 2 } else { 0 };
    format!("{figure:.decimals$} {unit}")
}

pub fn print_header() {
    println!("| Work | Tapestry | Baseline | Ratio | Target |");
    println!("|---|---|---|---|---|");
}

/// Prints a row that has no baseline.
pub fn print_figures(work: &str, figures: &str) {
    println!("| {work} | {figures} | | | |");
}

pub fn print_costs(work: &str, costs: &[Cost]) {
    let median_of = |part: fn(&Cost) -> f64| {
        let samples: Vec<_> = costs.iter().map(part).collect();
        median(&samples)
    };
    let elapsed = median_of(|cost| cost.elapsed_seconds);
    let cpu = median_of(|cost| cost.cpu_seconds);
    let memory = median_of(|cost| cost.peak_mebibytes);

    let figures = format!("{elapsed:.2} s, {cpu:.2} s of CPU, {memory:.0} MiB");
    print_figures(work, &figures);
}
