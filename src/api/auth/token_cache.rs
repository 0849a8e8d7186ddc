//! The tokens that were verified during the present second. A busy client sends the same one
//! thousands of times in that while, and a token's own times are no finer.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::roles::Caller;

#[derive(Default)]
pub struct TokenCache(Mutex<VerifiedTokens>);

#[derive(Default)]
struct VerifiedTokens {
    second: i64,
    callers: HashMap<String, Caller>,
}

impl TokenCache {
    pub fn get(&self, second: i64, token: &str) -> Option<Caller> {
        let verified = self.0.lock();
        if verified.second != second {
            return None;
        }
        verified.callers.get(token).cloned()
    }

    pub fn insert(&self, second: i64, token: &str, caller: &Caller) {
        let mut verified = self.0.lock();
        if verified.second != second {
            verified.second = second;
            verified.callers.clear();
        }
        verified.callers.insert(token.into(), caller.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_believed_only_in_the_second_in_which_it_was_verified() {
        let cache = TokenCache::default();
        let caller = Caller {
            subject: "portal".into(),
            name: None,
            roles: Vec::new(),
        };

        cache.insert(1, "a", &caller);
        assert_eq!(cache.get(1, "a").unwrap().subject, "portal");
        assert!(cache.get(1, "b").is_none());
        assert!(cache.get(2, "a").is_none());

        cache.insert(2, "b", &caller);
        assert!(cache.get(2, "a").is_none());
        assert!(cache.get(2, "b").is_some());
    }
}
