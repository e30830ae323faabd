//! The games that symmetries make of a game.

use super::{Action, Position, Rules, Symmetry, Turn};

/// For each symmetry a game that can really be played, and whose position is the image of the original's.
#[derive(Clone)]
pub struct Images(Vec<(Symmetry, Position)>);

impl Images {
    /// A start that is not itself symmetric has no image that play could reach.
    pub fn at_start(rules: &Rules) -> Self {
        let start = rules.start();
        let symmetries = rules.symmetries().into_iter().filter(|symmetry| is_image(symmetry, &start, &start));
        Self(symmetries.map(|symmetry| (symmetry, start.clone())).collect())
    }

    /// Follows the `action` that has led the original to `position`, and returns whether every symmetry still has an
    /// image. They may exchange theirs: where the second side sees the board transposed, as in TwixT, one side's
    /// left-right mirror is the other's top-down mirror.
    pub fn follow(&mut self, action: Action, position: &Position) -> bool {
        let follow = |(symmetry, image): &(Symmetry, Position)| match image.turn() {
            // A symmetry has no table for the outcomes of chance, so each is tried.
            Turn::Chance => {
                let mut later = image.legal_actions().into_iter().map(|outcome| image.then(outcome));
                later.find(|later| is_image(symmetry, position, later))
            }
            _ => Some(image.then(symmetry.action(action))),
        };
        let Some(moved) = self.0.iter().map(follow).collect::<Option<Vec<_>>>() else { return false };
        self.0.iter_mut().zip(&moved).all(|((symmetry, image), own)| {
            let found = std::iter::once(own).chain(&moved).find(|other| is_image(symmetry, position, other));
            found.map(|found| image.clone_from(found)).is_some()
        })
    }

    /// The one opening that stands for these `actions` and all their images. It is called on the images of the start.
    pub fn least_of(&self, rules: &Rules, actions: &[Action]) -> Vec<Action> {
        let mut position = rules.start();
        let mut images = self.clone();
        for &action in actions {
            position.play(action);
            if !images.follow(action, &position) {
                return actions.to_vec();
            }
        }
        images.games().fold(actions, Ord::min).to_vec()
    }

    pub fn games(&self) -> impl Iterator<Item = &[Action]> {
        self.0.iter().map(|(_, image)| image.moves())
    }
}

fn is_image(symmetry: &Symmetry, position: &Position, image: &Position) -> bool {
    let [mut original, mut moved, mut found] = [(); 3].map(|()| vec![0.0; symmetry.inputs.len()]);
    position.encode(&mut original);
    symmetry.permute_input(&original, &mut moved);
    image.encode(&mut found);
    let moves = |position: &Position| position.turn().mover().map_or_else(Vec::new, |_| position.legal_actions());
    let mut legal = [position, image].map(moves);
    legal[0].iter_mut().for_each(|action| *action = symmetry.action(*action));
    legal.iter_mut().for_each(|actions| actions.sort());
    image.turn() == position.turn() && image.earned() == position.earned() && found == moved && legal[0] == legal[1]
}
