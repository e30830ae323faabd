//! What is measured of each checkpoint, within a tenth of the run's budget.

use std::time::Instant;

use super::start::Request;
use crate::config::{Progress, Schedule};
use crate::evaluation::MatchResult;
use crate::evaluation::checkpoints::{CheckpointEvaluator, Measurements};
use crate::evaluation::gain::Gain;
use crate::evaluation::meter::{Meter, Tariff};
use crate::evaluation::rating::{Contender, Elo, RatedMatch, Rater, Rating};
use crate::run::Metrics;
use crate::run::checkpoint::Checkpoint;
use crate::run::metrics::StoredMetrics;
use crate::run::recovery::Warn;
use crate::{Result, Stop};

/// The share of the budget for the closing match, and what is then left of the ratings' share.
const CLOSING_SHARE: f64 = 0.04;
const RATINGS_BESIDE_CLOSING: f64 = 0.2;

/// The part of the benchmarks' time that is kept for the last of them.
const LAST_BENCHMARK: f64 = 0.2;

/// The part of the benchmarks' mean time that each one gets at least.
const LEAST_OF_MEAN: f64 = 0.6;

/// A run of a few seconds would measure nothing within its share. Each of its first benchmarks may take this long,
/// and so may its closing match.
const LEAST_SECONDS: f64 = 0.12;
const FIRST_BENCHMARKS: usize = 11;

/// A checkpoint is not rated once the ratings are this many seconds over their share.
const RATING_OVERDRAFT: f64 = 0.25;

/// Measures the checkpoints of one start of a run, in their order.
pub struct Assessment<'a> {
    request: &'a Request<'a>,
    evaluator: CheckpointEvaluator,
    rater: Rater<'a>,
    /// The checkpoint that the last one has to meet.
    start_checkpoint: Option<usize>,
    has_records: bool,
    /// Where the run stood at its last evaluation before this start. The shares are of the work since then.
    opened_at: Progress,
    benchmarks: usize,
    benchmark_seconds: f64,
    rating_seconds: f64,
    /// The training steps of the weights that were measured last, and what was found.
    latest: Option<(u64, Measurements, Option<Rating>)>,
}

impl<'a> Assessment<'a> {
    /// Goes on from the ratings that the run's metrics hold.
    pub fn resume(
        request: &'a Request<'a>,
        evaluator: CheckpointEvaluator,
        start_checkpoint: Option<usize>,
        has_records: bool,
    ) -> Result<Self> {
        let mut rater = Rater::new(&request.folder, request.registry);
        let lines = StoredMetrics::read(&request.folder)?;
        for line in &lines {
            if let Some(rating) = line.rating.as_ref().filter(|rating| !rating.rating_matches.is_empty()) {
                rater.enter(line.checkpoint, line.progress.steps, &rating.rating_matches);
            }
        }
        Ok(Self {
            request,
            evaluator,
            rater,
            start_checkpoint,
            has_records,
            opened_at: lines.last().map(|line| line.progress).unwrap_or_default(),
            benchmarks: 0,
            benchmark_seconds: 0.0,
            rating_seconds: 0.0,
            latest: None,
        })
    }

    pub fn start_checkpoint(&self) -> Option<usize> {
        self.start_checkpoint
    }

    /// Whether a checkpoint with this `progress` ends the run.
    pub fn is_last(&self, progress: &Progress) -> bool {
        self.request.config.spent(progress, self.has_records) >= 1.0
    }

    pub fn assess(
        &mut self,
        Checkpoint { model, state, .. }: Checkpoint,
        stop: &Stop,
        warn: Warn<'_>,
    ) -> Result<Metrics> {
        let began = Instant::now();
        let config = &self.request.config;
        let progress = state.progress;
        let device = self.evaluator.device.clone();
        // The work of workers says nothing about the run's time.
        let repeats = device.schedule(config) == Schedule::LockStep && !state.has_workers;
        let tariff = if repeats { Tariff::counted(config, &model) } else { Tariff::Elapsed };
        let contender =
            Contender { model: &model, number: state.number, device: &device, tariff, seed: config.seed, stop };

        let (gain, closing) = self.play_closing_match(contender, &progress, warn)?.unzip();
        let (measurements, rating) = match self.latest.take() {
            Some((steps, measurements, rating)) if steps == progress.steps => {
                (measurements, rating.map(|rating| Rating { estimate: rating.estimate, ..Rating::default() }))
            }
            _ => (self.measure(contender, &progress)?, self.rate(contender, &progress, closing.flatten())?),
        };
        self.latest = Some((progress.steps, measurements.clone(), rating.clone()));
        Ok(Metrics {
            progress,
            measurements,
            rating,
            gain,
            training: state.metrics,
            evaluation_seconds: began.elapsed().as_secs_f64(),
            checkpoint: state.number,
        })
    }

    fn measure(&mut self, contender: Contender<'_>, progress: &Progress) -> Result<Measurements> {
        let Contender { model, tariff, stop, .. } = contender;
        let reserved = if self.is_last(progress) { 0.0 } else { LAST_BENCHMARK };
        let share = (1.0 - reserved) * self.request.config.evaluation.benchmark_share;
        self.benchmarks += 1;
        let least = LEAST_SECONDS * self.benchmarks.min(FIRST_BENCHMARKS) as f64;
        let total = (share * self.work(tariff, progress)).max(least);
        // A checkpoint that follows another closely borrows from the next, or it would have only a pair of games.
        let allowed = (total - self.benchmark_seconds).max(LEAST_OF_MEAN * total / self.benchmarks as f64);

        let (measurements, seconds) = self.evaluator.evaluate(model, tariff, allowed, stop)?;
        self.benchmark_seconds += seconds;
        if !measurements.benchmark.concessions.is_empty() {
            // The signal that has stopped the run may also have stopped an engine, whose forfeit must not count.
            self.request.stop.check()?;
        }
        Ok(measurements)
    }

    /// The `closing` match, if it has been played, stands for the rating's own matches.
    fn rate(
        &mut self,
        contender: Contender<'_>,
        progress: &Progress,
        closing: Option<MatchResult>,
    ) -> Result<Option<Rating>> {
        let mut share = self.request.config.evaluation.rating_share;
        if share == 0.0 {
            return Ok(None);
        }
        let began_from_model = contender.model.origin.inherited.is_some();
        if began_from_model && progress.steps == 0 {
            // These weights are the anchor itself.
            return Ok(Some(Rating { estimate: Some(Elo::default()), ..Rating::default() }));
        }
        if self.start_checkpoint.is_some() {
            share *= RATINGS_BESIDE_CLOSING;
        }
        let allowed = share * self.work(contender.tariff, progress) - self.rating_seconds;
        let began = Instant::now();
        let rating_matches = match closing {
            Some(result) if began_from_model && self.start_checkpoint == Some(0) => {
                vec![RatedMatch::new(None, &result)]
            }
            _ if allowed < -RATING_OVERDRAFT => return Ok(None),
            _ => {
                let (matches, seconds) = self.rater.play(contender, allowed)?;
                self.rating_seconds += seconds;
                matches
            }
        };
        self.rater.enter(contender.number, progress.steps, &rating_matches);
        let rating_seconds = began.elapsed().as_secs_f64();
        Ok(Some(Rating { estimate: self.rater.estimate(), rating_matches, rating_seconds }))
    }

    /// The last checkpoint's gain over the start, and the match that has shown it unless both have the same weights.
    fn play_closing_match(
        &self,
        contender: Contender<'_>,
        progress: &Progress,
        warn: Warn<'_>,
    ) -> Result<Option<(Gain, Option<MatchResult>)>> {
        // In a game for one, the benchmarks' mean scores show the gain.
        let is_due = self.is_last(progress) && contender.model.rules().players() > 1;
        let Some(number) = self.start_checkpoint.filter(|_| is_due) else { return Ok(None) };
        let Request { folder, registry, .. } = self.request;
        let start = match Checkpoint::read(folder, &folder.checkpoint(number), registry) {
            Ok(start) => start,
            Err(error) => {
                warn(error.advising("The run's gain over that checkpoint is therefore not measured."));
                return Ok(None);
            }
        };
        if start.state.progress.steps == progress.steps {
            return Ok(Some((Gain::none(number), None)));
        }
        let tariff = contender.tariff;
        let work = tariff.seconds_of(progress) - tariff.seconds_of(&start.state.progress);
        let limit = (CLOSING_SHARE * work).max(LEAST_SECONDS);
        let result = contender.meet(&contender.searcher(&start.model), u64::MAX, &mut Meter::start(tariff), limit)?;
        Ok(Some((Gain::of(&result, number), Some(result))))
    }

    /// The seconds of self-play and training in this start, up to some `progress`.
    fn work(&self, tariff: Tariff, progress: &Progress) -> f64 {
        tariff.seconds_of(progress) - tariff.seconds_of(&self.opened_at)
    }
}
