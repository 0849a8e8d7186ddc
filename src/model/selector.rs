//! Kubernetes label selectors, such as `tier=db,env in (a,b),!old`.

use serde::Serialize;

use super::text;

const MOST_TERMS: usize = 32;

#[derive(Debug, PartialEq, Serialize)]
pub struct Term {
    pub key: String,
    /// None asks only whether the label exists.
    pub values: Option<Vec<String>>,
    pub negated: bool,
}

pub fn parse(selector: &str) -> Result<Vec<Term>, String> {
    let mut inside = false;
    let parts = selector.split(|character| {
        inside = character == '(' || (inside && character != ')');
        character == ',' && !inside
    });
    let terms: Option<Vec<_>> = parts
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .take(MOST_TERMS + 1)
        .map(term)
        .collect();
    terms
        .filter(|terms| terms.len() <= MOST_TERMS)
        .ok_or(format!(
            "must be at most {MOST_TERMS} terms such as tier=db,env in (a,b),!old"
        ))
}

fn term(text: &str) -> Option<Term> {
    let (key, values, negated) =
        if let Some((head, list)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) {
            let (key, operator) = head.trim().split_once(' ')?;
            let negated = ["in", "notin"]
                .iter()
                .position(|known| *known == operator.trim())?
                == 1;
            (key, Some(list.split(',').collect::<Vec<_>>()), negated)
        } else if let Some((key, value)) = text.split_once('=') {
            (
                key.strip_suffix('!').unwrap_or(key),
                Some(vec![value.strip_prefix('=').unwrap_or(value)]),
                key.ends_with('!'),
            )
        } else {
            (
                text.strip_prefix('!').unwrap_or(text),
                None,
                text.starts_with('!'),
            )
        };
    let values: Option<Vec<_>> = values.map(|values| {
        values
            .into_iter()
            .map(|value| value.trim().to_owned())
            .collect()
    });
    let valid = text::LABEL_KEY.fits(key.trim())
        && values
            .iter()
            .flatten()
            .all(|value| text::LABEL_VALUE.fits(value));
    valid.then(|| Term {
        key: key.trim().into(),
        values,
        negated,
    })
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
