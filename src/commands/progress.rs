//! What a person sees of a run while it trains: a line for each evaluation, and on a terminal a bar.

use indicatif::ProgressBar;

use super::Context;
use super::wording::{mean_score, minutes_and_seconds, percentages};
use crate::config::{Config, Progress};
use crate::evaluation::checkpoints::Measurements;
use crate::evaluation::rating::Elo;
use crate::nn::Precision;
use crate::run::Metrics;
use crate::store::RunFolder;
use crate::training::{Event, Start};

const BAR_STEPS: f64 = 1000.0;
const WIN_HEADINGS: &str = " win rate (95%)  first second";
const ELO_HEADING: &str = "    Elo (95%)";

pub struct Display<'a> {
    context: &'a Context<'a>,
    folder: &'a RunFolder,
    /// The run's config, once it has started.
    config: Option<Config>,
    bar: Option<ProgressBar>,
    /// The run's seconds and the spent share of its budget at this start, from which the time left is estimated.
    start: (f64, f64),
    /// The latest benchmark in a word and a number.
    strength: Option<String>,
    elo: Option<f64>,
    has_records: bool,
}

impl<'a> Display<'a> {
    pub fn new(folder: &'a RunFolder, context: &'a Context<'a>) -> Self {
        Self {
            context,
            folder,
            config: None,
            bar: None,
            start: (0.0, 0.0),
            strength: None,
            elo: None,
            has_records: false,
        }
    }

    pub fn show(&mut self, event: &Event<'_>) {
        match *event {
            Event::Started(start) => self.started(start),
            Event::Advanced(progress) => {
                self.advanced(progress);
                self.above_bar(|| self.context.detail(event.to_string()));
            }
            Event::Saved(_) => self.above_bar(|| self.context.detail(event.to_string())),
            Event::Evaluated(metrics) => self.evaluated(metrics),
            Event::Evaluating(left) => self.line(format!("Training is over and saved. Evaluations left: {left}")),
            Event::Warning(error) => self.warn(error.to_string()),
        }
    }

    fn started(&mut self, start: &Start) {
        let Start { progress, seed, threads, device, precision, from, records, changes, config, .. } = start;
        let [blocks, channels] = start.tower;
        let Config { game, budget, .. } = config;
        let verb = if progress.seconds > 0.0 { "Continuing" } else { "Training" };
        let from = from.as_ref().map_or(String::new(), |from| format!(" from {from}"));
        self.has_records = records.is_some();
        let epochs = records.map_or(String::new(), |[games, positions]| {
            format!(
                " {} epochs of {games} imported games with {positions} positions, then self-play",
                config.records.epochs
            )
        });
        self.line(format!("{verb} {game}{from} in {},{epochs} up to {budget}", self.folder.path().display()));
        changes.iter().for_each(|change| self.line(format!("Changed: {change}")));
        let simulations = config.search.simulations;
        let training = match start.training_precision {
            Precision::F32 => String::new(),
            mixed => format!(", training in {mixed}"),
        };
        self.line(format!(
            "Network {blocks}×{channels}, {simulations} simulations, device {device}, self-play in {precision}{training}, \
             threads {threads}, seed {seed}. Ctrl-C saves and stops."
        ));
        let anchor = if start.began_from_model { "the starting model" } else { start.baseline };
        let (legend, elo) = if is_rated(config) {
            (format!(" Its Elo is above {anchor}, and is shown once it is known well enough."), ELO_HEADING)
        } else {
            (String::new(), "")
        };
        let (measure, columns) = match start.players {
            1 => ("The mean score is the raw policy's.".to_owned(), "            mean score (95%)"),
            2 => (format!("The raw policy's win rate is against {}.", start.baseline), WIN_HEADINGS),
            _ => (format!("The raw policy's win rate is against {} in all other seats.", start.baseline), WIN_HEADINGS),
        };
        self.line(format!("{measure}{legend}\n"));
        self.line(format!("   time    games   steps  {columns}{elo}"));
        self.config = Some(config.clone());
        self.start = (progress.seconds, self.spent(progress));
        self.bar = Some(self.context.bar(BAR_STEPS as u64)).filter(|bar| !bar.is_hidden());
    }

    fn advanced(&mut self, progress: &Progress) {
        // The end of the epochs starts the count afresh.
        let has_learned_records = self.config.as_ref().is_some_and(|config| progress.epochs >= config.records.epochs);
        if self.has_records && progress.games == 0 && has_learned_records {
            self.start = (progress.seconds, self.spent(progress));
        }
        let Some(bar) = &self.bar else { return };
        let parts = [
            self.time_left(progress),
            self.strength.clone(),
            self.elo.map(|elo| format!("Elo {elo:+.0}")),
            Some(format!("{} games", progress.games + progress.imported_games as u64)),
        ];
        bar.set_position((self.spent(progress) * BAR_STEPS) as u64);
        bar.set_message(parts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    }

    fn evaluated(&mut self, metrics: &Metrics) {
        let progress = &metrics.progress;
        let Measurements { benchmark, puzzles_solved, opponents, validation, .. } = &metrics.measurements;
        benchmark.concessions.iter().for_each(|reason| self.warn(format!("games were lost off the board by {reason}")));
        self.strength = Some(match benchmark.scores {
            Some(scores) => format!("scores {}", mean_score(scores.mean_score, None, None)),
            None => format!("wins {:.0}%", 100.0 * benchmark.overall.win_rate),
        });
        self.elo = metrics.elo();
        let elo = match metrics.rating.as_ref().and_then(|rating| rating.estimate) {
            Some(Elo { elo, elo_high, .. }) => format!("  {elo:+5.0} ± {:<3.0}", elo_high - elo),
            None if self.config.as_ref().is_some_and(is_rated) => " ".repeat(ELO_HEADING.len()),
            None => String::new(),
        };
        let probes: String =
            benchmark.probes.iter().map(|(name, value)| format!("  {} {value:5.2}", name.to_uppercase())).collect();
        let puzzles = puzzles_solved.map_or(String::new(), |share| format!("  puzzles {:3.0}%", 100.0 * share));
        let others: String =
            opponents.iter().map(|(name, played)| format!("  {name} {:3.0}%", 100.0 * played.score.win_rate)).collect();
        let validation = validation.map_or(String::new(), |found| {
            format!(
                "  epoch {:.2}  loss {:.3}  accuracy {:.1}%",
                progress.epochs,
                found.validation_loss,
                100.0 * found.move_accuracy
            )
        });
        let workers = metrics
            .training
            .workers
            .as_ref()
            .map_or(String::new(), |report| format!("  workers {}", report.worker_count));
        let left =
            self.time_left(progress).filter(|_| self.bar.is_none()).map_or(String::new(), |left| format!("   {left}"));
        let time = minutes_and_seconds(progress.seconds);
        let strength = match benchmark.scores {
            Some(scores) => {
                format!("{:>28}", mean_score(scores.mean_score, scores.mean_score_low, scores.mean_score_high))
            }
            None => {
                let [first, second] = [benchmark.as_first, benchmark.as_second]
                    .map(|score| score.map_or(0.0, |score| 100.0 * score.win_rate));
                format!("{:16}{first:5.0}%{second:6.0}%", percentages(&benchmark.overall))
            }
        };
        self.line(format!(
            "{time:>7} {:>8} {:>7}  {strength}{elo}{probes}{puzzles}{others}{validation}{workers}{left}",
            progress.games, progress.steps
        ));
    }

    fn spent(&self, progress: &Progress) -> f64 {
        self.config.as_ref().map_or(0.0, |config| config.spent(progress, self.has_records))
    }

    fn time_left(&self, progress: &Progress) -> Option<String> {
        let spent = self.spent(progress);
        let (seconds, gained) = (progress.seconds - self.start.0, spent - self.start.1);
        (gained > 0.0 && spent < 1.0).then(|| format!("{} left", minutes_and_seconds(seconds / gained * (1.0 - spent))))
    }

    fn line(&self, text: String) {
        self.above_bar(|| self.context.note(text));
    }

    fn warn(&self, text: String) {
        self.above_bar(|| self.context.warn(text));
    }

    fn above_bar(&self, say: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(say),
            None => say(),
        }
    }
}

fn is_rated(config: &Config) -> bool {
    config.evaluation.rating_share > 0.0
}

impl Drop for Display<'_> {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
