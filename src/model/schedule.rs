//! Cron lines in a time zone.

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::{Timestamp, tz::TimeZone};

pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

pub fn time_zone(name: Option<&str>) -> Result<TimeZone, String> {
    name.map_or(Ok(TimeZone::UTC), TimeZone::get)
        .map_err(|_| "is not a known time zone; a good one is Europe/Paris".into())
}

impl Schedule {
    pub fn new(line: &str, zone: Option<&str>) -> Result<Self, String> {
        let advice =
            "a good one is \"0 2 * * *\" (minute, hour, day, month, weekday) or \"@daily\"";
        if !line.is_ascii() {
            return Err(format!("has a character that no cron line has; {advice}"));
        }
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .build();
        let cron = parser
            .parse(line)
            .map_err(|error| format!("is not a cron line ({error}); {advice}"))?;
        let schedule = Self {
            cron,
            zone: time_zone(zone)?,
        };
        match schedule.next_after(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(schedule),
            None => Err(format!("names a day that never comes; {advice}")),
        }
    }

    pub fn next_after(&self, moment: Timestamp) -> Option<Timestamp> {
        self.cron
            .find_next_occurrence(&moment.to_zoned(self.zone.clone()), false)
            .ok()
            .map(|next| next.timestamp())
    }
}
