//! Kubernetes label selectors, such as `tier=db,env in (a,b),!old`.
//!
//! A parsed selector has a bounded number of terms, each with a valid key and valid values.

use serde::Serialize;

use super::{
    labels::Labels,
    text::{LABEL_KEY, LABEL_VALUE},
};

const MAX_TERMS: usize = 32;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("must be at most {MAX_TERMS} terms such as tier=db,env in (a,b),!old")]
pub struct SelectorError;

#[derive(Debug, PartialEq, Serialize)]
pub struct Term {
    pub key: String,
    /// None asks only whether the label exists.
    pub values: Option<Vec<String>>,
    pub negated: bool,
}

impl Term {
    pub fn matches(&self, labels: &Labels) -> bool {
        let is_found = match (labels.get(&self.key), &self.values) {
            (Some(value), Some(values)) => values.contains(value),
            (Some(_), None) => true,
            (None, _) => false,
        };
        is_found != self.negated
    }
}

pub fn parse(selector: &str) -> Result<Vec<Term>, SelectorError> {
    let mut terms = Vec::new();
    for text in split_terms(selector) {
        if terms.len() == MAX_TERMS {
            return Err(SelectorError);
        }
        terms.push(parse_term(text)?);
    }
    Ok(terms)
}

/// Splits at the commas that are outside parentheses, and leaves out blank terms.
fn split_terms(selector: &str) -> impl Iterator<Item = &str> {
    let mut is_in_parentheses = false;
    let is_separator = move |character: char| {
        match character {
            '(' => is_in_parentheses = true,
            ')' => is_in_parentheses = false,
            _ => {}
        }
        character == ',' && !is_in_parentheses
    };
    let terms = selector.split(is_separator).map(str::trim);
    terms.filter(|term| !term.is_empty())
}

fn parse_term(text: &str) -> Result<Term, SelectorError> {
    let term = if let Some(unclosed) = text.strip_suffix(')')
        && let Some((head, list)) = unclosed.split_once('(')
    {
        set_term(head, list)?
    } else if let Some((left, right)) = text.split_once('=') {
        equality_term(left, right)
    } else {
        existence_term(text)
    };

    let mut values = term.values.iter().flatten();
    let has_valid_values = values.all(|value| LABEL_VALUE.fits(value));
    if !has_valid_values || !LABEL_KEY.fits(&term.key) {
        return Err(SelectorError);
    }
    Ok(term)
}

/// `KEY in (A,B)` or `KEY notin (A,B)`, given what is before and within the parentheses.
fn set_term(head: &str, list: &str) -> Result<Term, SelectorError> {
    let (key, operator) = head.trim().split_once(' ').ok_or(SelectorError)?;
    let negated = match operator.trim() {
        "in" => false,
        "notin" => true,
        _ => return Err(SelectorError),
    };
    let values = list.split(',').map(|value| value.trim().to_owned());
    Ok(Term {
        key: key.trim().into(),
        values: Some(values.collect()),
        negated,
    })
}

/// `KEY=VALUE`, `KEY==VALUE` or `KEY!=VALUE`, given what is on each side of the first `=`.
fn equality_term(left: &str, right: &str) -> Term {
    let key = left.strip_suffix('!').unwrap_or(left);
    let value = right.strip_prefix('=').unwrap_or(right);
    Term {
        key: key.trim().into(),
        values: Some(vec![value.trim().into()]),
        negated: left.ends_with('!'),
    }
}

/// `KEY` or `!KEY`.
fn existence_term(text: &str) -> Term {
    let key = text.strip_prefix('!').unwrap_or(text);
    Term {
        key: key.trim().into(),
        values: None,
        negated: text.starts_with('!'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operator_is_read() {
        let terms = parse("a=1, b==2,c != 3,d in (4, 5),e notin (6),f,!g").unwrap();
        let read: Vec<_> = terms
            .iter()
            .map(|term| {
                (
                    term.key.as_str(),
                    term.values.as_ref().map(|values| values.join("|")),
                    term.negated,
                )
            })
            .collect();
        let some = |text: &str| Some(text.to_owned());
        let wanted = [
            ("a", some("1"), false),
            ("b", some("2"), false),
            ("c", some("3"), true),
            ("d", some("4|5"), false),
            ("e", some("6"), true),
            ("f", None, false),
            ("g", None, true),
        ];
        assert_eq!(read, wanted);
    }

    #[test]
    fn nonsense_is_refused() {
        for bad in [
            "=",
            "a=b=c",
            "a in (b",
            "a within (b)",
            "a b",
            "a='b'",
            &"a,".repeat(33),
        ] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
