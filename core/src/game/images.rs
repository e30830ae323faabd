//! The games that symmetries make of a game.

use super::{Action, Position, Rules, Symmetry};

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
        let moved: Vec<_> = self.0.iter().map(|(symmetry, image)| image.then(symmetry.action(action))).collect();
        self.0.iter_mut().zip(&moved).all(|((symmetry, image), own)| {
            let found = std::iter::once(own).chain(&moved).find(|other| is_image(symmetry, position, other));
            found.map(|found| image.clone_from(found)).is_some()
        })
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
    let mut legal = [position.legal_actions(), image.legal_actions()];
    legal[0].iter_mut().for_each(|action| *action = symmetry.action(*action));
    legal.iter_mut().for_each(|actions| actions.sort());
    image.turn() == position.turn() && found == moved && legal[0] == legal[1]
}
