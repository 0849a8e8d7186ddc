//! The tokens that were verified during the present second. A busy client sends the same one
//! thousands of times in that while, and a token's own times are no finer.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::Caller;

#[derive(Default)]
pub struct Recent(Mutex<(i64, HashMap<String, Caller>)>);

impl Recent {
    pub fn get(&self, second: i64, token: &str) -> Option<Caller> {
        let (at, callers) = &*self.0.lock();
        callers.get(token).filter(|_| *at == second).cloned()
    }

    pub fn keep(&self, second: i64, token: &str, caller: &Caller) {
        let (at, callers) = &mut *self.0.lock();
        if std::mem::replace(at, second) != second {
            callers.clear();
        }
        callers.insert(token.into(), caller.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_believed_only_in_the_second_in_which_it_was_verified() {
        let (recent, caller) = (
            Recent::default(),
            Caller {
                subject: "portal".into(),
                roles: Vec::new(),
            },
        );
        recent.keep(1, "a", &caller);
        assert_eq!(recent.get(1, "a").unwrap().subject, "portal");
        assert!(recent.get(1, "b").is_none() && recent.get(2, "a").is_none());
        recent.keep(2, "b", &caller);
        assert!(recent.get(2, "a").is_none() && recent.get(2, "b").is_some());
    }
}
