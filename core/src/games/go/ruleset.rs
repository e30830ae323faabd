//! The sets of rules under which Go is played.

/// How a game of [`Go`](super::Go) is counted, and which moves it forbids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GoRules {
    /// Area scoring in which every stone on the board is alive, with positional superko. Programs train under it.
    Area,
    /// Like [`Area`](Self::Area), but several stones may commit suicide.
    TrompTaylor,
    /// Area scoring without the dead stones, with positional superko. White gets a point for each handicap stone.
    Chinese,
    /// Territory and prisoners, with simple ko.
    Japanese,
}

impl GoRules {
    /// Each with its name in a GAME string. The first is the default.
    pub(crate) const NAMED: [(&str, Self); 4] = [
        ("area", Self::Area),
        ("tromp-taylor", Self::TrompTaylor),
        ("chinese", Self::Chinese),
        ("japanese", Self::Japanese),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    pub(crate) fn removes_dead_stones(self) -> bool {
        matches!(self, Self::Chinese | Self::Japanese)
    }

    /// The komi of a game with so many `handicap` stones, unless another is agreed.
    pub(crate) fn usual_komi(self, handicap: usize) -> f32 {
        match self {
            _ if handicap > 0 => 0.5,
            Self::Japanese => 6.5,
            _ => 7.5,
        }
    }

    /// What a player needs to know about repetition and the end of the game.
    pub(super) fn about(self) -> &'static str {
        match self {
            Self::Area | Self::TrompTaylor => {
                "No position may come twice. After two passes, each side counts its stones and the points that they \
                 enclose. Every stone then counts as alive, so capture dead ones before you pass."
            }
            Self::Chinese => {
                "No position may come twice. After two passes, dead stones are removed, and each side counts its \
                 stones and the points that they enclose."
            }
            Self::Japanese => {
                "A ko may not be retaken at once. After two passes, dead stones are removed, and each side counts the \
                 points that it encloses and the stones that it has captured."
            }
        }
    }
}
