//! A value for each key that is in use, such as a line in which callers wait.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use smart_default::SmartDefault;

#[derive(SmartDefault)]
pub struct SharedByKey<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K: Eq + Hash, V> SharedByKey<K, V> {
    /// The value that others hold for this key, or a new one. It is dropped with its last holder.
    pub fn join(&self, key: K, new: impl FnOnce() -> V) -> Arc<V> {
        let mut values = self.0.lock();
        if let Some(value) = values.get(&key).and_then(Weak::upgrade) {
            return value;
        }

        // Keys that are out of use go only when the map would have to grow, so a call stays cheap.
        if values.len() == values.capacity() {
            values.retain(|_, value| value.strong_count() > 0);
        }
        let value = Arc::new(new());
        values.insert(key, Arc::downgrade(&value));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_lasts_while_it_is_held_and_old_keys_do_not_pile_up() {
        let shared = SharedByKey::default();
        let held = shared.join(0, || "first");
        for key in 1..1000 {
            shared.join(key, || "passing");
        }
        assert_eq!(*shared.join(0, || "second"), "first");
        drop(held);
        assert_eq!(*shared.join(0, || "third"), "third");
        assert!(shared.0.lock().len() < 10);
    }
}
