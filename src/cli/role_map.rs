//! Parses `TAPESTRY_ROLE_MAP`: `GROUP=ROLE` entries with commas between them.
//!
//! An LDAP name has commas and equals signs of its own, so an entry ends only at a role. Where that
//! could grant a role to the wrong group, the group must be in double quotes.

use crate::api::auth::Role;

/// How the parts of an LDAP name begin.
const LDAP_ATTRIBUTES: [&str; 8] = ["cn", "ou", "dc", "o", "c", "l", "st", "uid"];

#[derive(Clone, Debug, PartialEq)]
pub struct RoleMap(pub Vec<(String, Role)>);

pub fn parse(text: &str) -> Result<RoleMap, String> {
    let mut entries: Vec<(String, Role)> = Vec::new();
    let mut entry = String::new();
    let mut may_continue_a_name = false;

    for part in text.split(',') {
        entry.push_str(part);
        let is_in_quotes = entry.matches('"').count() == 1 && entry.trim().starts_with('"');
        let Some((group, role)) = split_entry(&entry).filter(|_| !is_in_quotes) else {
            // A part of an LDAP name has one equals sign. A second comes before a mistyped role.
            let is_part_of_name =
                begins_with_ldap_attribute(&entry) && part.matches('=').count() < 2;
            if !is_in_quotes && !is_part_of_name {
                return Err(refusal(&entry));
            }
            entry.push(',');
            continue;
        };
        if may_continue_a_name && begins_with_ldap_attribute(group) {
            return Err(format!(
                "TAPESTRY_ROLE_MAP can be read in two ways before {group}; put each group in \
                 double quotes"
            ));
        }
        may_continue_a_name = is_ldap_attribute(group);
        entries.push((unquoted(group).into(), role));
        entry.clear();
    }

    if !entry.is_empty() {
        return Err(refusal(entry.trim_end_matches(',')));
    }
    Ok(RoleMap(entries))
}

fn split_entry(entry: &str) -> Option<(&str, Role)> {
    let (group, role) = entry.rsplit_once('=')?;
    Some((group.trim(), role.trim().parse().ok()?))
}

fn unquoted(group: &str) -> &str {
    let inner = group
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inner.unwrap_or(group)
}

fn is_ldap_attribute(text: &str) -> bool {
    LDAP_ATTRIBUTES.contains(&text.trim().to_lowercase().as_str())
}

fn begins_with_ldap_attribute(text: &str) -> bool {
    text.split_once('=')
        .is_some_and(|(attribute, _)| is_ldap_attribute(attribute))
}

fn refusal(entry: &str) -> String {
    let role = entry
        .rsplit_once('=')
        .map(|(_, role)| role.trim().parse::<Role>());
    match role {
        Some(Err(error)) => format!("TAPESTRY_ROLE_MAP: {error}"),
        _ => "TAPESTRY_ROLE_MAP takes GROUP=ROLE entries, or \"GROUP\"=ROLE for any name".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_may_be_an_ldap_name_or_in_quotes() {
        let table: [(&str, &[(&str, &str)]); 6] = [
            (
                "ops=admin, dev = a:editor",
                &[("ops", "admin"), ("dev", "a:editor")],
            ),
            ("cn=ops=admin", &[("cn=ops", "admin")]),
            ("cn=ops,dc=example=admin", &[("cn=ops,dc=example", "admin")]),
            (
                "CN=Doe\\, J,DC=com=viewer,ops=admin,cn=b,o=c=a:viewer",
                &[
                    ("CN=Doe\\, J,DC=com", "viewer"),
                    ("ops", "admin"),
                    ("cn=b,o=c", "a:viewer"),
                ],
            ),
            (
                "\"cn=admin,dc=example\"=viewer",
                &[("cn=admin,dc=example", "viewer")],
            ),
            ("\"Sales, East\"=viewer", &[("Sales, East", "viewer")]),
        ];
        for (text, entries) in table {
            let entries = entries.iter();
            let wanted = entries.map(|(group, role)| (group.to_string(), role.parse().unwrap()));
            assert_eq!(parse(text), Ok(RoleMap(wanted.collect())), "{text}");
        }
    }

    #[test]
    fn a_typo_or_an_ambiguous_name_is_refused() {
        let table = [
            ("ops=root,dev=viewer", "\"root\" is not a role"),
            ("cn=ops,dc=example=amdin", "\"amdin\" is not a role"),
            ("cn=ops=amdin,dev=viewer", "\"amdin\" is not a role"),
            ("cn=admin,dc=example=viewer", "double quotes"),
            ("ops", "GROUP=ROLE"),
        ];
        for (text, words) in table {
            let error = parse(text).unwrap_err();
            assert!(error.contains(words), "{text}: {error}");
        }
    }
}
