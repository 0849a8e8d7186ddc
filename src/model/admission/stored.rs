//! Checks a spec that did not come through an API server, such as one in a cluster's record, against
//! its CRD's schema.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::model::{
    fault::Faults,
    kind::Kind,
    object::{Spec, to_json},
    policy::Policy,
    schema,
    shape::Shape,
};

/// A policy changes only the schemas' defaults, and a parsed spec has all its values.
static SHAPES: LazyLock<BTreeMap<Kind, Shape>> = LazyLock::new(|| {
    let shape_of = |kind| {
        let schemas = schema::structural(kind, &Policy::default());
        Some((kind, Shape::deserialize(schemas.spec).ok()?))
    };
    Kind::CUSTOM.into_iter().filter_map(shape_of).collect()
});

pub fn check_schema<S: Spec>(spec: &S, faults: &mut Faults) {
    match SHAPES.get(&S::KIND) {
        Some(shape) => shape.conform(&mut to_json(spec), "/spec", faults),
        None => faults.add("/spec", "has no schema"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::admission::Admission;

    #[test]
    fn the_schema_of_every_kind_can_be_read() {
        Admission::new(Policy::default()).unwrap();
        assert_eq!(SHAPES.len(), Kind::CUSTOM.len());
    }
}
