//! Quantities and durations, compared by value.

use std::{borrow::Cow, fmt};

use jiff::{SignedDuration, Span, SpanRelativeTo};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::text;

/// Each suffix of a quantity, with the thousandths that one unit of it stands for.
const SUFFIXES: [(&str, i128); 13] = [
    ("Ki", 1000 << 10),
    ("Mi", 1000 << 20),
    ("Gi", 1000 << 30),
    ("Ti", 1000 << 40),
    ("Pi", 1000 << 50),
    ("Ei", 1000 << 60),
    ("m", 1),
    ("k", 1_000_000),
    ("M", 1_000_000_000),
    ("G", 1_000_000_000_000),
    ("T", 1_000_000_000_000_000),
    ("P", 1_000_000_000_000_000_000),
    ("E", 1_000_000_000_000_000_000_000),
];

/// What a duration that cannot be read counts as, so that nothing expires early because of it.
const TEN_YEARS: SignedDuration = SignedDuration::from_hours(24 * 3650);

/// A Kubernetes quantity, as its author wrote it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Quantity {
    Whole(i64),
    Text(String),
}

impl Quantity {
    /// The value in thousandths; zero for text that is no quantity.
    pub fn millis(&self) -> i128 {
        let text = self.to_string();
        let (number, millis_per_unit) = split_suffix(&text);

        // 1.5 is read as 15 / 10, so that no precision is lost.
        let (integer, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: i128 = format!("{integer}{fraction}").parse().unwrap_or_default();
        let divisor = 10_i128.saturating_pow(fraction.len() as u32);
        digits.saturating_mul(millis_per_unit) / divisor
    }

    pub fn bytes(&self) -> i64 {
        i64::try_from(self.millis() / 1000).unwrap_or(i64::MAX)
    }
}

/// A quantity's number, and the thousandths that one unit of it stands for.
fn split_suffix(quantity: &str) -> (&str, i128) {
    for (suffix, millis_per_unit) in SUFFIXES {
        if let Some(number) = quantity.strip_suffix(suffix) {
            return (number, millis_per_unit);
        }
    }
    if let Some((number, exponent)) = quantity.split_once(['e', 'E'])
        && let Ok(exponent) = exponent.parse::<i16>()
        && let Ok(power) = u32::try_from(i32::from(exponent) + 3)
    {
        return (number, 10_i128.saturating_pow(power));
    }
    (quantity, 1000)
}

impl From<&str> for Quantity {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.millis() == other.millis()
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl JsonSchema for Quantity {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut schema = json_schema!({
            "anyOf": [{"type": "integer"}, {"type": "string"}],
            "x-kubernetes-int-or-string": true,
            "minimum": 0,
        });
        text::quantity(&mut schema);
        schema
    }
}

/// Reads `30d`, `1h30m` or `500ms`. A day has 24 hours.
pub fn parse_duration(text: &str) -> Result<SignedDuration, jiff::Error> {
    let span: Span = text.parse()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours())
}

/// A duration that the schema has already checked.
pub fn duration(text: &str) -> SignedDuration {
    parse_duration(text).unwrap_or(TEN_YEARS)
}

pub fn mebibytes(bytes: i64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

/// What to add to the message of a step that cannot say how far it has come. It changes once a minute,
/// so the step's operation does not count as standing still.
pub fn time_so_far(elapsed: std::time::Duration) -> String {
    match elapsed.as_secs() / 60 {
        0 => String::new(),
        minutes => format!(" ({minutes} min so far)"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn quantities_are_compared_by_value() {
        for (one, other) in [
            ("1Gi", "1024Mi"),
            ("0.5", "500m"),
            ("1.5Gi", "1536Mi"),
            ("2k", "2000"),
            ("1Pi", "1024Ti"),
            ("2E", "2000P"),
            ("12e6", "12M"),
            ("5e-3", "5m"),
        ] {
            assert_eq!(Quantity::from(one), Quantity::from(other));
        }
        assert_eq!(Quantity::Whole(1), Quantity::from("1000m"));
        assert_ne!(Quantity::from("1G"), Quantity::from("1Gi"));
        assert_eq!(Quantity::from("999999999999999.999999Ti").bytes(), i64::MAX);
    }

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_duration_that_the_schema_admits_can_be_read(
            text in text::DURATION.pattern.trim_matches(['^', '$'])
        ) {
            assert!(parse_duration(&text).is_ok());
        }
    }
}
