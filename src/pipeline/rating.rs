//! A rating for each checkpoint, from matches against earlier ones, so that it goes on rising when the baseline has
//! long been beaten.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::checkpoint::RunState;
use super::start::Request;
use crate::arena::{Match, RandomOpenings};
use crate::config::{Progress, Schedule};
use crate::device::Device;
use crate::nn::Model;
use crate::player::PlayerSpec;
use crate::stats::ladder::{self, Ladder, Pentanomial, REACH};
use crate::{Bot, Result, Rules, Stop, random};

/// For each move of a checkpoint.
const SIMULATIONS: usize = 4;

/// How many rated checkpoints back the opponents are. The far ones keep errors from adding up along the chain.
const OPPONENTS: [usize; 3] = [1, 3, REACH];

/// What a training sample costs, in evaluations.
const SAMPLE_COST: u64 = 4;

/// What a simulation of a match costs in time, in the same unit: its batches are small, and it shares the cores.
const SIMULATION_COST: u64 = 3;

/// With an opponent at one checkpoint. More would hardly narrow the interval.
const MOST_PAIRS: usize = 250;

/// What a line of the metrics says about its checkpoint's rating.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rating {
    /// Above the baseline.
    pub elo: f64,
    pub elo_low: f64,
    pub elo_high: f64,
    rating_matches: Vec<RatedMatch>,
    rating_seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct RatedMatch {
    /// The number of a checkpoint, or `None` for the baseline.
    opponent: Option<usize>,
    pairs: Pentanomial,
    moves: u64,
}

pub struct Rater<'a> {
    request: &'a Request<'a>,
    ladder: Ladder,
    /// The number of the checkpoint in each of the ladder's places.
    rated: Vec<usize>,
    /// What all matches so far have come to.
    pairs: u64,
    moves: u64,
    seconds: f64,
    /// The run's work and time before its first rating, of which no share is owed.
    start: Option<Progress>,
    /// The latest rating of this start, with its checkpoint's training steps.
    last: Option<(u64, Rating)>,
}

impl<'a> Rater<'a> {
    /// Goes on from the ratings that the run's metrics hold.
    pub fn resume(request: &'a Request<'a>) -> Result<Self> {
        let mut rater = Self {
            request,
            ladder: Ladder::default(),
            rated: Vec::new(),
            pairs: 0,
            moves: 0,
            seconds: 0.0,
            start: None,
            last: None,
        };
        for line in request.folder.read_metrics()? {
            if let (Some(number), Ok(rating)) = (line["checkpoint"].as_u64(), Rating::deserialize(&line))
                && !rating.rating_matches.is_empty()
            {
                let progress = Progress::deserialize(&line).ok();
                rater.start = rater.start.or(progress);
                rating.rating_matches.iter().for_each(|played| rater.count(played));
                rater.seconds += rating.rating_seconds;
                rater.enter(number as usize, progress.unwrap_or_default().steps, &rating.rating_matches);
            }
        }
        Ok(rater)
    }

    /// Rates a checkpoint, unless the config wants no ratings.
    pub fn rate(&mut self, model: &Model, state: &RunState, device: &Device, stop: &Stop) -> Result<Option<Rating>> {
        let config = &self.request.config;
        if config.evaluation.rating_share == 0.0 {
            return Ok(None);
        }
        // The same weights have the same rating.
        if let Some((_, last)) = self.last.as_ref().filter(|(steps, _)| *steps == state.progress.steps) {
            return Ok(Some(Rating { rating_matches: Vec::new(), rating_seconds: 0.0, ..last.clone() }));
        }
        let began = Instant::now();
        let number = state.number;
        let player = searcher(model, device)?;
        let opponents = self.opponents(model.rules(), device)?;
        // Only a run with workers has an id, and their work says nothing about its time.
        let repeats = config.schedule_on(device) == Schedule::LockStep && state.id.is_none();
        let pairs = self.affordable_pairs(&state.progress, repeats).clamp(1, MOST_PAIRS * opponents.len());
        let mut matches = Vec::new();
        for (turn, (opponent, bot)) in opponents.iter().enumerate().take(pairs) {
            let seed = random::mix(random::mix(config.seed) ^ number as u64) ^ turn as u64;
            // An opening that came twice would give the same games twice.
            let openings = RandomOpenings::for_match(model.rules(), None, seed);
            let openings: Vec<_> = openings.take((pairs - turn).div_ceil(opponents.len())).collect();
            let result = Match::new(&player, bot).openings(&openings).games(2 * openings.len()).stop_on(stop).play()?;
            stop.check()?;
            let moves = result.games().iter().map(|game| game.actions().len() as u64).sum();
            matches.push(RatedMatch { opponent: *opponent, pairs: ladder::pentanomial(&result.pairs()), moves });
        }
        matches.iter().for_each(|played| self.count(played));
        self.enter(number, state.progress.steps, &matches);

        let estimate = self.ladder.rating().expect("the ladder has a player");
        let (elo_low, elo_high) = estimate.bounds().expect("a rating has an interval");
        let rating_seconds = began.elapsed().as_secs_f64();
        self.seconds += rating_seconds;
        let rating = Rating { elo: estimate.mean, elo_low, elo_high, rating_matches: matches, rating_seconds };
        self.last = Some((state.progress.steps, rating.clone()));
        Ok(Some(rating))
    }

    /// In an order that changes, so that each gets its turn when there is time for only a pair or two.
    fn opponents(&self, rules: &Rules, device: &Device) -> Result<Vec<(Option<usize>, Bot)>> {
        let mut opponents = vec![(None, Bot::new(&PlayerSpec::baseline(rules).1, rules)?)];
        for place in OPPONENTS.into_iter().filter_map(|back| self.rated.len().checked_sub(back)) {
            let number = self.rated[place];
            // It may have been deleted, or be damaged.
            if let Ok(earlier) = Model::load(self.request.folder.checkpoint(number), self.request.registry) {
                opponents.push((Some(number), searcher(&earlier, device)?));
            }
        }
        let turns = self.rated.len() % opponents.len();
        opponents.rotate_left(turns);
        Ok(opponents)
    }

    /// What is left of the ratings' share of the run's time. A run that `repeats` bit for bit must not look at the clock.
    fn affordable_pairs(&mut self, progress: &Progress, repeats: bool) -> usize {
        let config = &self.request.config;
        let start = *self.start.get_or_insert(*progress);
        let work = |at: &Progress| (at.evaluations + SAMPLE_COST * at.steps * config.train.batch_size as u64) as f64;
        let pairs_for = |allowed: f64, used: f64| (self.pairs as f64 * (allowed / used - 1.0)) as usize;

        let share = config.evaluation.rating_share;
        if !repeats {
            return pairs_for(share * (progress.seconds - start.seconds), self.seconds);
        }
        let used = (self.moves * SIMULATIONS as u64 * SIMULATION_COST) as f64;
        pairs_for(share * (work(progress) - work(&start)), used)
    }

    fn count(&mut self, played: &RatedMatch) {
        self.pairs += played.pairs.iter().copied().map(u64::from).sum::<u64>();
        self.moves += played.moves;
    }

    fn enter(&mut self, number: usize, steps: u64, matches: &[RatedMatch]) {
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
}

fn searcher(model: &Model, device: &Device) -> Result<Bot> {
    Bot::new(&PlayerSpec::searching(model, device, SIMULATIONS), model.rules())
}
