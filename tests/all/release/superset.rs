//! Compares a frozen JSON value with today's, which may have more fields but no other difference.

use serde_json::Value;

/// Each place where today's value lacks or changes a part of the frozen one.
pub fn differences(place: &str, frozen: &Value, today: &Value) -> Vec<String> {
    if frozen == today {
        return Vec::new();
    }

    let mut found = Vec::new();
    match (frozen, today) {
        (Value::Object(fields), Value::Object(_)) => {
            for (name, field) in fields {
                found.extend(differences(&format!("{place}.{name}"), field, &today[name]));
            }
        }
        (Value::Array(items), Value::Array(todays_items)) if items.len() == todays_items.len() => {
            for (index, item) in items.iter().enumerate() {
                let place = format!("{place}[{index}]");
                found.extend(differences(&place, item, &todays_items[index]));
            }
        }
        _ => found.push(format!("{place}: changed from {frozen} to {today}")),
    }
    found
}
