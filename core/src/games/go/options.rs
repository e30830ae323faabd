//! The options of Go's GAME string, and the variants that differ in them.

use std::ops::RangeInclusive;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::board::{Board, Points};
use super::{Go, GoRules, GoState, handicap};
use crate::game::{Game, Occasion, Options, Piece, Point, Side};
use crate::games::set_up::SetUp;
use crate::games::stones;
use crate::random::Rng;
use crate::{Error, Result};

const SIZES: RangeInclusive<usize> = 5..=19;
const KOMIS: RangeInclusive<f32> = -361.0..=361.0;

/// Of the varied games of self-play, these shares have a handicap and a komi far from the usual one.
const HANDICAP_SHARE: f64 = 0.1;
const FAR_KOMI_SHARE: f64 = 0.25;

/// The standard deviation of a varied komi for each line of the board, if it is near the usual one and if it is far.
const NEAR_KOMI_SPREAD: f32 = 0.3;
const FAR_KOMI_SPREAD: f32 = 1.2;

/// The komi that makes up for a handicap stone, at most.
const STONE_POINTS: f32 = 10.0;

impl Go {
    /// A board of `size` × `size` points under [area scoring](GoRules::Area), on which White gets `komi` further points.
    ///
    /// # Errors
    /// Unless `size` is from 5 to 19, and `komi` from −361 to 361.
    pub fn new(size: usize, komi: f32) -> Result<Self> {
        if !SIZES.contains(&size) {
            return Err(Error::input(format!("`size` is {size}, but must be from 5 to 19")));
        }
        if !KOMIS.contains(&komi) {
            return Err(Error::input(format!("`komi` is {komi}, but must be from -361 to 361")));
        }
        Ok(Self {
            board: Board::new(size),
            // The sum turns −0 into 0.
            komi: komi + 0.0,
            rules: GoRules::Area,
            is_lenient: false,
            handicap: 0,
            start: GoState::new([Points::EMPTY; 2], Side::First),
        })
    }

    /// The game with the options `size`, `rules`, `handicap`, `komi`, `lenient` and `start` of a GAME string.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        let size = options.number("size", 9, SIZES)?;
        let rules = options.choice("rules", &GoRules::NAMED)?;
        let stones = options.number("handicap", 0, 0..=handicap::most(size))?;
        let komi = options.number("komi", rules.usual_komi(stones), KOMIS)?;
        let is_lenient = options.switch("lenient", false)?;
        let game = Self { rules, is_lenient, ..Self::new(size, komi)? }.with_handicap(stones);
        let start = stones::start_of(options, &game, |name| game.read_vertex(name))?;
        Ok(Self { start: start.unwrap_or_else(|| game.start()), ..game })
    }

    /// Only the options that differ from their defaults follow the size and the komi.
    pub(super) fn game_string(&self) -> String {
        let usual = self.handicap_start(self.handicap);
        let is_set_up = self.start.stones != usual.stones || self.start.next_side != usual.next_side;
        let set_up = || SetUp { pieces: stones::pieces(&self.board, &self.start.stones), mover: self.start.next_side };
        let options = [
            Some(format!("go:size={},komi={}", self.board.size, self.komi)),
            (self.rules != GoRules::Area).then(|| format!("rules={}", self.rules.name())),
            (self.handicap > 0).then(|| format!("handicap={}", self.handicap)),
            self.is_lenient.then(|| "lenient=true".to_owned()),
            is_set_up.then(|| set_up().option(|at| self.point_name(at))),
        ];
        options.into_iter().flatten().collect::<Vec<_>>().join(",")
    }

    pub(super) fn for_occasion(&self, occasion: Occasion) -> Option<Self> {
        match occasion {
            Occasion::People => (self.rules == GoRules::Area).then(|| Self { rules: GoRules::Chinese, ..self.clone() }),
            Occasion::Foreign => (!self.is_lenient).then(|| Self { is_lenient: true, ..self.clone() }),
            Occasion::SelfPlay { seed } => Some(self.varied(&mut Rng::seed_from_u64(seed))),
        }
    }

    /// An empty board of another `size`, under the same rules and with the same komi.
    pub(crate) fn resized(&self, size: usize) -> Result<Self> {
        Ok(Self { rules: self.rules, is_lenient: self.is_lenient, ..Self::new(size, self.komi)? })
    }

    pub(crate) fn with_komi(self, komi: f32) -> Result<Self> {
        Ok(Self { komi: Self::new(self.board.size, komi)?.komi, ..self })
    }

    pub(crate) fn with_rules(self, rules: GoRules) -> Self {
        Self { rules, ..self }
    }

    /// This game with handicap stones on these `points`, and White to move.
    pub(crate) fn with_free_handicap(self, points: &[Point]) -> Result<Self> {
        let pieces: Vec<_> = points.iter().map(|&at| Piece::stone(at, Side::First)).collect();
        Ok(Self { handicap: points.len(), start: self.set_up(&pieces, Side::Second)?, ..self })
    }

    /// A handicap of one stone is Black's first move, with a small komi.
    fn with_handicap(self, stones: usize) -> Self {
        let handicap = if stones > 1 { stones } else { 0 };
        Self { handicap, start: self.handicap_start(handicap), ..self }
    }

    fn handicap_start(&self, stones: usize) -> GoState {
        let places = handicap::free(self.board.size, stones);
        let pieces: Vec<_> = places.into_iter().map(|at| Piece::stone(at, Side::First)).collect();
        let mover = if stones > 0 { Side::Second } else { Side::First };
        self.set_up(&pieces, mover).expect("a point stays empty")
    }

    /// This game with a random komi, and now and then with a handicap, much as KataGo varies its games (Wu 2019).
    fn varied(&self, rng: &mut Rng) -> Self {
        let size = self.board.size;
        let spread = if rng.random_bool(FAR_KOMI_SHARE) { FAR_KOMI_SPREAD } else { NEAR_KOMI_SPREAD };
        let mut further_komi = size as f32 * spread * rng.sample::<f32, _>(StandardNormal);
        let mut game = self.clone();

        let most_stones = handicap::most_fixed(size).min(size / 3);
        let is_empty = self.start.stones == [Points::EMPTY; 2];
        if is_empty && most_stones >= 2 && rng.random_bool(HANDICAP_SHARE) {
            let stones = rng.random_range(2..=most_stones);
            game = game.with_handicap(stones);
            further_komi += (stones - 1) as f32 * rng.random_range(0.0..STONE_POINTS);
        }
        // Whole points, so that a game can be drawn only if the usual one can.
        Self { komi: (self.komi + further_komi.round()).clamp(*KOMIS.start(), *KOMIS.end()), ..game }
    }
}
