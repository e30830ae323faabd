//! A rating for each checkpoint, from matches against earlier ones, so that it goes on rising when the baseline has
//! long been beaten.

use serde::{Deserialize, Serialize};

use super::cost::move_seconds;
use super::meter::{Meter, Tariff};
use super::{Match, MatchResult, RandomOpenings};
use crate::device::Device;
use crate::game::Registry;
use crate::nn::Model;
use crate::player::PlayerSpec;
use crate::stats::ladder::{self, Ladder, Pentanomial, REACH};
use crate::store::RunFolder;
use crate::{Bot, Result, Stop, random};

/// The simulations for each move of a checkpoint.
pub const SIMULATIONS: usize = 4;

/// How many rated checkpoints back the opponents are. The far ones keep errors from adding up along the chain.
const OPPONENTS: [usize; 3] = [1, 3, REACH];

/// With one opponent. More would hardly narrow the interval.
const MOST_PAIRS: usize = 1000;

/// A rating says something if its interval reaches no further than this many Elo, or than this share of the rating.
const WIDEST_MARGIN: f64 = 100.0;
const WIDEST_RELATIVE_MARGIN: f64 = 1.0 / 3.0;

/// What a line of the metrics says about its checkpoint's rating.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rating {
    /// Absent while the matches so far say too little.
    #[serde(flatten)]
    pub estimate: Option<Elo>,
    pub rating_matches: Vec<RatedMatch>,
    pub rating_seconds: f64,
}

/// A lead over the anchor, with its 95% interval.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Elo {
    pub elo: f64,
    pub elo_low: f64,
    pub elo_high: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RatedMatch {
    /// The number of a checkpoint, or `None` for the anchor.
    opponent: Option<usize>,
    pairs: Pentanomial,
    moves: u64,
}

/// A checkpoint that is to be rated.
#[derive(Clone, Copy)]
pub struct Contender<'a> {
    pub model: &'a Model,
    pub number: usize,
    pub device: &'a Device,
    pub tariff: Tariff,
    pub seed: u64,
    pub stop: &'a Stop,
}

/// Rates the checkpoints of one run. Its anchor is the model from which the run began, or else the baseline.
pub struct Rater<'a> {
    folder: &'a RunFolder,
    registry: &'a Registry,
    ladder: Ladder,
    /// The number of the checkpoint in each of the ladder's places.
    rated: Vec<usize>,
}

impl<'a> Rater<'a> {
    pub fn new(folder: &'a RunFolder, registry: &'a Registry) -> Self {
        Self { folder, registry, ladder: Ladder::default(), rated: Vec::new() }
    }

    /// Plays the matches that fit into so many `seconds`, and also returns the seconds that they have taken.
    pub fn play(&self, contender: Contender<'_>, seconds: f64) -> Result<(Vec<RatedMatch>, f64)> {
        let mut meter = Meter::start(contender.tariff);
        let opponents = self.opponents(contender);
        let mut matches = Vec::new();
        for (turn, (opponent, player)) in opponents.iter().enumerate() {
            if turn > 0 && meter.seconds() >= seconds {
                break;
            }
            let limit = seconds * (turn + 1) as f64 / opponents.len() as f64;
            let result = contender.meet(player, turn as u64, &mut meter, limit)?;
            matches.push(RatedMatch::new(*opponent, &result));
        }
        Ok((matches, meter.seconds()))
    }

    /// Adds the `matches` of the checkpoint of this `number`, which has had so many `steps`.
    pub fn enter(&mut self, number: usize, steps: u64, matches: &[RatedMatch]) {
        let meeting = |&RatedMatch { opponent, pairs, .. }: &RatedMatch| {
            let opponent = match opponent {
                Some(number) => Some(self.rated.binary_search(&number).ok()?),
                None => None,
            };
            Some(ladder::Meeting { opponent, pairs })
        };
        self.ladder.push(steps, matches.iter().filter_map(meeting).collect());
        self.rated.push(number);
    }

    /// The rating of the checkpoint that was entered last, if it says something.
    pub fn estimate(&self) -> Option<Elo> {
        let rating = self.ladder.rating()?;
        let (elo_low, elo_high) = rating.bounds()?;
        let widest = WIDEST_MARGIN.max(WIDEST_RELATIVE_MARGIN * rating.mean.abs());
        (elo_high - rating.mean <= widest).then_some(Elo { elo: rating.mean, elo_low, elo_high })
    }

    /// In an order that changes, so that each gets its turn when there is time for only a pair or two.
    fn opponents(&self, contender: Contender<'_>) -> Vec<(Option<usize>, PlayerSpec)> {
        let rules = contender.model.rules();
        let mut opponents = Vec::new();
        let earlier = OPPONENTS.into_iter().filter_map(|back| self.rated.len().checked_sub(back));
        for opponent in std::iter::once(None).chain(earlier.map(|place| Some(self.rated[place]))) {
            if opponent.is_none() && contender.model.origin.inherited.is_none() {
                opponents.push((None, PlayerSpec::baseline(rules).1));
                continue;
            }
            // The checkpoint may have been deleted, or be damaged.
            if let Ok(model) = Model::load(self.folder.checkpoint(opponent.unwrap_or(0)), self.registry) {
                opponents.push((opponent, contender.searcher(&model)));
            }
        }
        let turns = self.rated.len().checked_rem(opponents.len()).unwrap_or(0);
        opponents.rotate_left(turns);
        opponents
    }
}

impl RatedMatch {
    pub fn new(opponent: Option<usize>, result: &MatchResult) -> Self {
        let moves = result.games().iter().map(|game| game.actions().len() as u64).sum();
        Self { opponent, pairs: ladder::pentanomial(&result.pairs()), moves }
    }
}

impl Contender<'_> {
    /// A `model` with the search of rated matches.
    pub fn searcher(self, model: &Model) -> PlayerSpec {
        PlayerSpec::searching(model, self.device, SIMULATIONS)
    }

    /// Plays an `opponent` until a `meter` reaches a `limit`. Each `turn` has other openings.
    pub fn meet(self, opponent: &PlayerSpec, turn: u64, meter: &mut Meter, limit: f64) -> Result<MatchResult> {
        let rules = self.model.rules();
        let player = self.searcher(self.model);
        let move_seconds = move_seconds([&player, opponent], rules);
        let player = Bot::new(&player, rules)?;
        let opponent = Bot::new(opponent, rules)?;
        let seed = random::mix(random::mix(self.seed) ^ self.number as u64) ^ turn;
        // An opening that came twice would give the same games twice.
        let mut supply = RandomOpenings::for_match(rules, None, seed).take(MOST_PAIRS);
        let mut dice = seed;
        let play_more = |rounds| {
            let openings: Vec<_> = supply.by_ref().take(rounds).collect();
            dice = random::mix(dice);
            let more = Match::new(&player, &opponent).openings(&openings).games(rules.players() * openings.len());
            let MatchResult(games) = more.seed(dice).stop_on(self.stop).play()?;
            self.stop.check().map(|()| games)
        };
        meter.play_until(limit, move_seconds, rules.players(), play_more).map(MatchResult)
    }
}
