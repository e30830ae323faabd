//! Where a stone may go: the rules of ko and of suicide.

use super::board::Points;
use super::{Go, GoRules, GoState};
use crate::games::stones;

impl Go {
    /// The points that all rules allow. A bot plays no others.
    pub(super) fn undisputed_points(&self, state: &GoState) -> Points {
        self.movers_view(state).without_suicide(self.in_atari(state)) - self.repetitions(state)
    }

    pub(super) fn legal_points(&self, state: &GoState) -> Points {
        if self.is_strictest() {
            return self.undisputed_points(state);
        }
        let breathing = self.movers_view(state).without_suicide(self.in_atari(state));
        let suicides = if self.allows_suicide() { self.suicides(state, breathing) } else { Points::EMPTY };
        (breathing - self.barred_by_ko(state)) | suicides
    }

    /// The empty points that the ko rule forbids the mover.
    pub(super) fn barred_by_ko(&self, state: &GoState) -> Points {
        let repetitions = self.repetitions(state);
        if self.has_superko() {
            return repetitions;
        }
        repetitions.bits().filter(|&bit| self.hash_after(state, bit) == state.previous_hash).collect()
    }

    /// Whether these rules allow only the [undisputed](Self::undisputed_points) points.
    pub(super) fn is_strictest(&self) -> bool {
        self.has_superko() && !self.allows_suicide()
    }

    fn allows_suicide(&self) -> bool {
        self.is_lenient || self.rules == GoRules::TrompTaylor
    }

    fn has_superko(&self) -> bool {
        !self.is_lenient && self.rules != GoRules::Japanese
    }

    /// The stones of either side with one liberty.
    pub(super) fn in_atari(&self, state: &GoState) -> Points {
        self.by_liberties(state)[1]
    }

    /// The empty points on which the mover would repeat a position.
    pub(super) fn repetitions(&self, state: &GoState) -> Points {
        *state.repetitions.get_or_init(|| {
            let held_before = self.movers_view(state).empty() & state.ever_held[state.next_side.index()];
            held_before.bits().filter(|&bit| state.has_had(self.hash_after(state, bit))).collect()
        })
    }

    /// The legal suicides, given the points on which a stone would be `breathing`. That of one stone changes nothing.
    fn suicides(&self, state: &GoState, breathing: Points) -> Points {
        let view = self.movers_view(state);
        let repeats = |bit: usize| {
            let lost = view.flood(Points::of(bit), view.own) & view.own;
            state.has_had(state.hash ^ stones::hash(lost, state.next_side))
        };
        let of_several = (view.empty() - breathing) & view.neighbours(view.own);
        of_several.bits().filter(|&bit| !(self.has_superko() && repeats(bit))).collect()
    }

    /// The hash after a stone that is no suicide.
    fn hash_after(&self, state: &GoState, bit: usize) -> u64 {
        let captures = self.movers_view(state).captures(bit);
        state.hash ^ stones::hash(Points::of(bit), state.next_side) ^ stones::hash(captures, !state.next_side)
    }
}
