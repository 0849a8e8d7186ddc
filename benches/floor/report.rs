//! The table of results. It goes to standard output as Markdown, and each run's figures go to
//! standard error.

use crate::{
    contenders::Contender,
    measure::{Cost, median},
    ratio::Ratio,
};

/// A bound on the ratio of Tapestry's figure to the baseline's.
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    fn judge(&self, ratio: &Ratio) -> String {
        let (bound, limit, holds) = match *self {
            Self::AtMost(limit) => ("at most", limit, ratio.median <= limit),
            Self::AtLeast(limit) => ("at least", limit, ratio.median >= limit),
        };
        let verdict = if holds { "holds" } else { "**missed**" };
        if ratio.low < ratio.high && ratio.could_be(limit) {
            return format!("{bound} {limit}: {verdict}, within the spread");
        }
        format!("{bound} {limit}: {verdict}")
    }

    /// `change` is the ratio of today's figures to the release's.
    fn describe_change(&self, change: &Ratio) -> &'static str {
        let is_higher_better = matches!(self, Self::AtLeast(_));
        if change.could_be(1.0) {
            "no change shows"
        } else if (change.median > 1.0) == is_higher_better {
            "better"
        } else {
            "**worse**"
        }
    }
}

/// One figure of each round, for each contender. `released` is empty if the release cannot do the work.
#[derive(Default)]
pub struct Runs {
    pub tapestry: Vec<f64>,
    pub released: Vec<f64>,
    pub baseline: Vec<f64>,
}

impl Runs {
    pub fn add(&mut self, contender: Contender, figure: f64) {
        match contender {
            Contender::Today => self.tapestry.push(figure),
            Contender::Released => self.released.push(figure),
            Contender::Baseline => self.baseline.push(figure),
        }
    }

    pub fn print(&self, work: &str, unit: &str, target: Target) {
        let tapestry = with_unit(median(&self.tapestry), unit);
        let baseline = with_unit(median(&self.baseline), unit);
        let ratio = Ratio::of(&self.tapestry, &self.baseline);
        let verdict = target.judge(&ratio);
        let release = self.release_columns(&target);
        let rounds = self.tapestry.len();

        println!(
            "| {work} | {tapestry} | {baseline} | {ratio} | {verdict} | {release} | {rounds} |"
        );
        eprintln!("  today:    {:.2?}", self.tapestry);
        eprintln!("  released: {:.2?}", self.released);
        eprintln!("  baseline: {:.2?}", self.baseline);
    }

    fn release_columns(&self, target: &Target) -> String {
        if self.released.is_empty() {
            return "|".into();
        }
        let ratio = Ratio::of(&self.released, &self.baseline);
        let change = Ratio::of(&self.tapestry, &self.released);
        format!("{ratio} | {change}: {}", target.describe_change(&change))
    }
}

fn with_unit(figure: f64, unit: &str) -> String {
    let decimals = if figure < 100.0 { 2 } else { 0 };
    format!("{figure:.decimals$} {unit}")
}

pub fn print_header() {
    println!(
        "| Work | Tapestry | Baseline | Ratio | Target | The release's ratio | Against the release | Rounds |"
    );
    println!("|---|---|---|---|---|---|---|---|");
}

/// Prints a row that has no baseline.
pub fn print_figures(work: &str, figures: &str) {
    println!("| {work} | {figures} | | | | | | |");
}

pub fn print_costs(work: &str, costs: &[Cost]) {
    let median_of = |part: fn(&Cost) -> f64| {
        let samples: Vec<_> = costs.iter().map(part).collect();
        median(&samples)
    };
    let elapsed = median_of(|cost| cost.elapsed_seconds);
    let cpu = median_of(|cost| cost.cpu_seconds);
    let memory = median_of(|cost| cost.peak_mebibytes);
    let program = median_of(|cost| cost.program_mebibytes);

    let figures = format!(
        "{elapsed:.2} s, {cpu:.2} s of CPU, {memory:.0} MiB, of which {program:.0} are the program"
    );
    print_figures(work, &figures);
}

/// What each run of one piece of work cost the two builds.
#[derive(Default)]
pub struct Costs {
    today: Vec<Cost>,
    released: Vec<Cost>,
}

impl Costs {
    pub fn add(&mut self, contender: Contender, cost: Cost) {
        if contender == Contender::Released {
            self.released.push(cost);
        } else {
            self.today.push(cost);
        }
    }

    pub fn print(&self, work: &str) {
        print_costs(work, &self.today);
        print_costs("The same for the release", &self.released);

        let peaks =
            |costs: &[Cost]| -> Vec<f64> { costs.iter().map(|cost| cost.peak_mebibytes).collect() };
        let change = Ratio::of(&peaks(&self.today), &peaks(&self.released));
        let verdict = Target::AtMost(1.0).describe_change(&change);
        let rounds = self.today.len();
        println!("| Its peak memory | | | | | | {change}: {verdict} | {rounds} |");
    }
}
