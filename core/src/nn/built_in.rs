//! Choosing among the models that are part of the program.

use std::collections::BTreeSet;

use super::{Model, ModelFile};
use crate::game::{BuiltInModel, Registry, Rules};

/// Among the built-in models that can play a game, the one whose own game is most like it, with its name.
pub fn closest_built_in(rules: &Rules, registry: &Registry) -> Option<(&'static str, Model)> {
    let read = |model: &BuiltInModel| Some((model.name, ModelFile::from_bytes(model.bytes, registry).ok()?.model));
    let of_family = registry.models_of(rules).iter().filter_map(read);
    let able = of_family.filter(|(_, model)| model.for_game(rules).is_ok());
    able.min_by_key(|(_, model)| distance(model.rules(), rules))
}

/// How far a game that is `played` is from the `learned` one: first by their boards' widths, then by the options that
/// they do not share. A model copes better with a smaller board than its own, so a larger one counts double.
fn distance(learned: &Rules, played: &Rules) -> (usize, usize) {
    let options = |rules: &Rules| rules.name().split([':', ',']).map(str::to_owned).collect::<BTreeSet<_>>();
    let [own, other] = [learned, played].map(|rules| rules.shape().width);
    let widths = own.abs_diff(other) + other.saturating_sub(own);
    (widths, options(learned).symmetric_difference(&options(played)).count())
}
