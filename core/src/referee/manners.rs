//! When a bot passes under rules that remove dead stones. Its search knows only the game in which they are captured.

use super::agreement::mark_dead_quickly;
use super::{Ownership, Referee, chains, resumed};
use crate::game::{Action, Position};
use crate::games::PASS;
use crate::search::{Candidate, SearchResult};

/// A point is secure if its owner is expected to keep this much of it, whoever moves first.
const SECURE: f32 = 0.5;

/// A move on a neutral point is as good as the best if it gives away no more points, and no more value, than these.
const POINTS_TOLERANCE: f32 = 1.0;
const VALUE_TOLERANCE: f32 = 0.1;

/// Search has found something that the ownership misses if it expects so many more points than the count gives.
const SURPRISING_GAIN: f32 = 3.0;

impl Referee {
    /// What to play instead of a search's `result` once all territory is secure: a neutral point, or else the pass.
    pub fn courteous_move(&self, position: &Position, result: &SearchResult) -> Option<Action> {
        let mover = position.turn().mover()?;
        let opinions = resumed(position)?.map(|resumed| self.ownership(&resumed, &self.symmetries[..1]));
        let marked = mark_dead_quickly(position, &chains(position), &Ownership::mean(&opinions));
        let counted = Ownership::counted(&marked);
        let agrees = |opinion: &Ownership| {
            counted
                .cells
                .iter()
                .zip(&opinion.cells)
                .all(|(&owner, expected)| owner == 0.0 || owner * expected >= SECURE)
        };
        if !opinions.iter().all(agrees) {
            return None;
        }

        let targets = position.picture().targets;
        let neutral: Vec<_> =
            targets.iter().filter(|target| counted.at(target.at) == 0.0).map(|target| target.action).collect();
        let attainable = marked.count()?.lead(mover) + neutral.len() as f32;
        if neutral.contains(&result.action) || result.lead.is_some_and(|lead| lead > attainable + SURPRISING_GAIN) {
            return None;
        }
        let is_as_good = |candidate: &&Candidate| {
            let keeps_points = result.lead.zip(candidate.lead).is_none_or(|(best, own)| own >= best - POINTS_TOLERANCE);
            keeps_points && result.value.is_none_or(|best| candidate.value >= best - VALUE_TOLERANCE)
        };
        let on_neutral =
            result.candidates.iter().filter(is_as_good).find(|candidate| neutral.contains(&candidate.action));
        // Many neutral points are an open border, which a move inside a territory may prepare to close.
        let is_closed = neutral.len() <= position.rules().shape().width;
        on_neutral.map(|candidate| candidate.action).or_else(|| position.parse_action(PASS).ok().filter(|_| is_closed))
    }
}
