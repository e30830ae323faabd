//! Ending a drawn game early, and measuring how often that is wrong.

use std::ops::AddAssign;

use rand::RngExt;

use super::Setup;
use crate::eval::Wdl;
use crate::game::Value;
use crate::random::Rng;

/// A position whose value is nearer to zero than this counts as level.
const LEVEL: f32 = 0.2;

/// The searches in a row that must find a game drawn, which is usually one of each side.
const SEARCHES: usize = 2;

/// Counts the games that were played out although they could have been adjudicated.
#[derive(Clone, Copy, Default)]
pub struct DrawChecks {
    pub games: u64,
    /// The games that one side then won.
    pub decisive: u64,
}

/// Follows one game.
pub struct Adjudicator {
    plays_out: bool,
    /// The latest searches in a row that have found the game drawn.
    streak: usize,
    has_seen_draw: bool,
}

impl Adjudicator {
    pub fn new(setup: &Setup, rng: &mut Rng) -> Self {
        Self { plays_out: rng.random_bool(setup.config.draw_check_share), streak: 0, has_seen_draw: false }
    }

    /// Notes the search, if there was one, for the game's move of this `number`.
    pub fn observe(&mut self, setup: &Setup, wdl: Option<Wdl>, number: usize) {
        let least = setup.config.draw_probability as f32;
        let is_drawn = |wdl: Wdl| wdl.value().abs() < LEVEL && wdl.draw >= least;
        self.streak = if wdl.is_some_and(is_drawn) { self.streak + 1 } else { 0 };
        self.has_seen_draw |= self.streak >= SEARCHES && number >= setup.draw_after_moves;
    }

    pub fn declares_draw(&self) -> bool {
        self.has_seen_draw && !self.plays_out
    }

    pub fn check(&self, result: Value) -> DrawChecks {
        let is_checked = self.has_seen_draw && self.plays_out;
        DrawChecks { games: is_checked.into(), decisive: (is_checked && result != Value::DRAW).into() }
    }
}

impl AddAssign for DrawChecks {
    fn add_assign(&mut self, more: Self) {
        self.games += more.games;
        self.decisive += more.decisive;
    }
}
