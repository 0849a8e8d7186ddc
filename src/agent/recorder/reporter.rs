//! Logs how the recording stands, for the controller to read.

use std::{
    io::{self, Write},
    time::Duration,
};

use tokio::time::{Instant, MissedTickBehavior, interval};

use super::shared::{Shared, State};
use crate::{
    agent::{
        log::clock,
        recording::{LINES_PER_SURVEY, LogLine, Pulse},
    },
    model::object::to_json,
};

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// A pulse is logged this often even if it says nothing new, to show that the recorder lives.
const PULSE_EVERY: Duration = Duration::from_secs(5);

/// Never returns.
pub async fn run(shared: &Shared) {
    let mut ticks = interval(LOOK_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut last_survey = None;
    let mut last_pulse = Pulse::default();
    let mut pulse_due_at = Instant::now();
    let mut lines_since_survey = 0;

    loop {
        ticks.tick().await;
        let pulse = pulse_of(&shared.state.lock());
        let survey = shared.state.lock().survey.clone();

        let is_news = pulse.stored != last_pulse.stored || pulse.problem != last_pulse.problem;
        if is_news || pulse_due_at <= Instant::now() {
            log(&LogLine::Pulse(pulse.clone()));
            last_pulse = pulse;
            pulse_due_at = Instant::now() + PULSE_EVERY;
            lines_since_survey += 1;
        }
        if let Some(current) = &survey
            && (survey != last_survey || lines_since_survey + 2 >= LINES_PER_SURVEY)
        {
            log(&LogLine::Survey(current.clone()));
            last_survey = survey;
            lines_since_survey = 0;
        }
    }
}

fn pulse_of(state: &State) -> Pulse {
    let problems = [
        &state.write_problem,
        &state.watch_problem,
        &state.survey_problem,
    ];
    Pulse {
        at: clock::now(),
        stored: state.tape.as_ref().map(|tape| tape.stored.clone()),
        confirmed_at: state.tape.as_ref().map(|tape| tape.safe_until),
        problem: problems.into_iter().flatten().next().cloned(),
    }
}

/// A log that cannot be written must not end the recording, as `println!` would.
fn log(line: &LogLine) {
    io::stdout()
        .write_all(format!("{}\n", to_json(line)).as_bytes())
        .ok();
}
