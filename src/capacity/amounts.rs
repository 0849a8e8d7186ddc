//! Amounts of several resources, as exact numbers.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::model::{labels::Labels, units};

const BINARY_UNITS: [(&str, i128); 3] = [("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10)];
/// The most that Kubernetes stores. With amounts capped to it, no sum overflows.
const MOST_THOUSANDTHS: i128 = i64::MAX as i128 * 1000;

/// Thousandths, by the resource's name. What is absent is zero, and nothing is negative.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amounts(BTreeMap<String, i128>);

impl Amounts {
    pub fn of(quantities: Option<&BTreeMap<String, Quantity>>) -> Self {
        let mut amounts = Self::default();
        for (resource, quantity) in quantities.into_iter().flatten() {
            let thousandths = units::Quantity::from(quantity.0.as_str()).millis();
            amounts.set(resource, thousandths.min(MOST_THOUSANDTHS));
        }
        amounts
    }

    pub fn get(&self, resource: &str) -> i128 {
        self.0.get(resource).copied().unwrap_or(0)
    }

    pub fn set(&mut self, resource: &str, thousandths: i128) {
        if thousandths > 0 {
            self.0.insert(resource.into(), thousandths);
        } else {
            self.0.remove(resource);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, i128)> {
        self.0
            .iter()
            .map(|(resource, amount)| (resource.as_str(), *amount))
    }

    pub fn add(&mut self, other: &Self) {
        for (resource, amount) in other.iter() {
            self.set(resource, self.get(resource) + amount);
        }
    }

    /// Stops at zero.
    pub fn subtract(&mut self, other: &Self) {
        for (resource, amount) in other.iter() {
            self.set(resource, self.get(resource) - amount);
        }
    }

    pub fn raise_to(&mut self, other: &Self) {
        for (resource, amount) in other.iter() {
            self.set(resource, self.get(resource).max(amount));
        }
    }

    pub fn lower_to(&mut self, other: &Self) {
        for (resource, amount) in self.clone().iter() {
            self.set(resource, amount.min(other.get(resource)));
        }
    }

    pub fn to_text(&self) -> Labels {
        self.iter()
            .map(|(resource, amount)| (resource.to_owned(), quantity_text(resource, amount)))
            .collect()
    }

    pub fn to_quantities(&self) -> BTreeMap<String, Quantity> {
        let texts = self.to_text().into_iter();
        texts
            .map(|(resource, text)| (resource, Quantity(text)))
            .collect()
    }
}

fn quantity_text(resource: &str, thousandths: i128) -> String {
    if thousandths % 1000 != 0 {
        return format!("{thousandths}m");
    }
    let whole = thousandths / 1000;
    let is_bytes = ["memory", "ephemeral-storage"].contains(&resource);
    match BINARY_UNITS.iter().find(|(_, size)| whole % size == 0) {
        Some((suffix, size)) if is_bytes => format!("{}{suffix}", whole / size),
        _ => whole.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_survives_being_written_as_a_quantity() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut amounts = Amounts::default();
            amounts.set("cpu", random.i128(0..64_000));
            amounts.set("memory", (random.i128(0..5000) << random.u8(0..32)) * 1000);
            assert_eq!(Amounts::of(Some(&amounts.to_quantities())), amounts);
        }
    }
}
