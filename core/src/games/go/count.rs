//! Counting a position, and the komi under which area scoring agrees with that count.

use super::board::{Points, View};
use super::{Go, GoRules, GoState};
use crate::game::{Count, Side, Term, Turn};

impl Go {
    /// Black's view of the board without its dead stones.
    pub(super) fn living(&self, state: &GoState) -> View<'_> {
        View { board: &self.board, own: state.stones[0] - state.dead, other: state.stones[1] - state.dead }
    }

    /// How the game would end if it ended now.
    pub(super) fn outcome(&self, state: &GoState) -> Turn {
        if self.rules == GoRules::Japanese {
            return self.full_count(state).outcome();
        }
        let [black, white] = self.living(state).areas().map(Points::count);
        Turn::by_lead((black - white) as f32 - self.area_komi(state))
    }

    pub(super) fn full_count(&self, state: &GoState) -> Count {
        let view = self.living(state);
        let is_japanese = self.rules == GoRules::Japanese;
        let uncounted = if is_japanese { view.eyes_in_seki() } else { Points::EMPTY };
        let territory = view.areas().map(|area| (area & view.empty()) - uncounted);
        let prisoners = Side::BOTH.map(|side| {
            let dead = state.dead & state.stones[(!side).index()];
            usize::from(state.captured[side.index()]) + dead.count() as usize
        });

        let size = |points: Points| points.count() as f32;
        let mut terms = vec![Term { name: "territory", points: territory.map(size) }];
        terms.push(if is_japanese {
            Term { name: "prisoners", points: prisoners.map(|stones| stones as f32) }
        } else {
            Term { name: "stones", points: [view.own, view.other].map(size) }
        });
        if self.compensation() > 0.0 {
            terms.push(Term { name: "handicap", points: [0.0, self.compensation()] });
        }
        terms.push(Term { name: "komi", points: [0.0, self.komi] });

        let listed = |points: Points| points.bits().map(|bit| self.board.point(bit)).collect();
        Count { terms, prisoners, territory: territory.map(listed), dead: listed(state.dead) }
    }

    /// What White adds to its area, so that the areas give the result of these rules.
    ///
    /// Territory and prisoners differ from area by a point for each stone that a side has put on the board. From here
    /// on the sides take turns, so the mover will place one more stone than the other or as many: a half on average.
    pub(super) fn area_komi(&self, state: &GoState) -> f32 {
        if self.rules != GoRules::Japanese {
            return self.komi + self.compensation();
        }
        let placed = |side: Side| state.stones[side.index()].count() + i32::from(state.captured[(!side).index()]);
        let still_to_place = if state.next_side == Side::First { 0.5 } else { -0.5 };
        self.komi + (placed(Side::First) - placed(Side::Second)) as f32 + still_to_place
    }

    /// Area scoring counts handicap stones, for which Chinese rules give White as many points.
    fn compensation(&self) -> f32 {
        if self.rules == GoRules::Chinese { self.handicap as f32 } else { 0.0 }
    }
}
