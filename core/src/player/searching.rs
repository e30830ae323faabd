//! A search as a player, with any evaluator.

use std::sync::Arc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rayon::ThreadPool;

use super::ongoing::Ongoing;
use super::options::{DEFAULT_SIMULATIONS, LeftToGame};
use super::{CPU_BATCH, Memory, Player};
use crate::Result;
use crate::eval::{Batch, Cache, Evaluator, evaluate_priors};
use crate::game::{Action, Encoding, Position};
use crate::host::Instant;
use crate::random::Rng;
use crate::search::{self, Algorithm, Limits, MOST_VISITS, Search, SearchConfig, SearchResult};

/// The trees of the games that are played in step have at most about this many simulations together.
const SIMULATIONS_AT_ONCE: usize = 32_000;

/// A game's cache has room for so many evaluations for each simulation of a move, but no more than the bytes.
const CACHED_PER_SIMULATION: usize = 4;
const MOST_CACHE_BYTES: usize = 32 << 20;

/// Later positions may have more moves than the first.
const LEAST_CACHED_MOVES: usize = 64;

/// The choice is close while the runner-up has this share of the leader's visits, and clear below the second.
const CLOSE_SHARE: f32 = 0.5;
const CLEAR_SHARE: f32 = 0.15;

/// A smaller tree has too few leaves to keep several threads apart.
const BUSHY_VISITS: usize = 32;

/// On a CPU, a batch has one leaf for so many visits. More would be little faster, and chosen worse.
const VISITS_PER_CPU_LEAF: usize = 256;

const MOST_LEAVES: usize = 32;

const REPORT_EVERY: Duration = Duration::from_millis(100);

pub struct SearchingPlayer {
    pub evaluator: Arc<dyn Evaluator>,
    pub encoding: Encoding,
    pub config: SearchConfig,
    /// Whether the config's simulations give way to limits that [override them](Limits::overrides_default).
    pub has_usual_simulations: bool,
    pub left_to_game: LeftToGame,
    pub caches: bool,
    /// The memory of a tree.
    pub bytes: Option<usize>,
    /// For each move.
    pub time: Option<Duration>,
    pub resign_threshold: f32,
}

impl Player for SearchingPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>> {
        let own_deadline = self.time.map(|time| Instant::now() + time);
        let limits = Limits {
            deadline: limits.deadline.into_iter().chain(own_deadline).min(),
            overtime: limits.overtime.filter(|_| self.time.is_none()),
            bytes: limits.bytes.into_iter().chain(self.bytes).min(),
            ..limits
        };
        let mut searches: Vec<_> =
            games.iter_mut().map(|(position, memory)| self.resume(position, memory, limits)).collect();
        self.run(&mut searches, limits)?;
        Ok(searches.iter_mut().map(|ongoing| self.result(ongoing.search, limits)).collect())
    }

    fn priors(&self, position: &Position) -> Result<Option<Vec<(Action, f32)>>> {
        evaluate_priors(&*self.evaluator, self.encoding, position).map(Some)
    }

    fn games_at_once(&self) -> Option<usize> {
        let to_fill_a_batch = self.evaluator.batch_size().unwrap_or(CPU_BATCH) / self.width(self.config.simulations);
        let in_memory = SIMULATIONS_AT_ONCE / self.config.simulations;
        let has_clock = self.time.is_some();
        Some(if has_clock { 1 } else { to_fill_a_batch.min(in_memory).max(1) })
    }
}

impl SearchingPlayer {
    fn simulations(&self, limits: Limits<'_>) -> usize {
        if self.has_usual_simulations && limits.overrides_default { MOST_VISITS } else { self.config.simulations }
    }

    /// Goes on with the game's tree if the position follows from it, and else begins another.
    fn resume<'a>(&self, position: &Position, memory: &'a mut Memory, limits: Limits<'_>) -> Ongoing<'a> {
        let Memory { search, rng, cache, .. } = memory;
        search.take_if(|search| !search.follow(position));
        let config = self.config_for(position);
        if search.is_none() {
            // The position may be another game's.
            *cache = None;
        }
        let search = search.get_or_insert_with(|| search::begin(config, position, Rng::seed_from_u64(rng.random())));
        let cache = cache.get_or_insert_with(|| Cache::new(self.cache_bytes(position, limits)));
        search.set_simulations(self.simulations(limits));
        Ongoing { search: &mut **search, rng, cache, leaves: 0 }
    }

    fn config_for(&self, position: &Position) -> SearchConfig {
        self.left_to_game.fill_in(self.config, &position.rules())
    }

    fn cache_bytes(&self, position: &Position, limits: Limits<'_>) -> usize {
        let evaluations = if self.caches { self.simulations(limits).saturating_mul(CACHED_PER_SIMULATION) } else { 0 };
        let moves = position.legal_actions().len().max(LEAST_CACHED_MOVES);
        let wanted = evaluations.saturating_mul(moves * size_of::<f32>());
        wanted.min(MOST_CACHE_BYTES).min(limits.bytes.unwrap_or(usize::MAX) / 8)
    }

    fn run(&self, searches: &mut [Ongoing<'_>], limits: Limits<'_>) -> Result<()> {
        let began = Instant::now();
        let mut reported = began;
        let mut batch = Batch::with_encoding(self.encoding);
        for batches_done in 0_usize.. {
            // Every search gets one batch, without which it would know nothing.
            let mut active: Vec<_> = searches.iter_mut().collect();
            active.retain_mut(|ongoing| batches_done == 0 || self.goes_on(ongoing, limits, began));
            let made_progress = match &mut active[..] {
                [ongoing] if self.shares_tree(ongoing.search, limits) => self.advance_together(ongoing, limits)?,
                active => self.advance(active, &mut batch, limits)?,
            };
            limits.check_stop()?;
            if !made_progress || self.is_time(searches, limits, began) {
                break;
            }
            if let Some(watcher) = limits.watcher.filter(|_| reported.elapsed() >= REPORT_EVERY) {
                searches.iter_mut().for_each(|ongoing| watcher.hear(&self.result(ongoing.search, limits)));
                reported = Instant::now();
            }
        }
        Ok(())
    }

    /// Evaluates one batch from all `searches`, and returns whether any has made progress.
    fn advance(&self, searches: &mut [&mut Ongoing<'_>], batch: &mut Batch, limits: Limits<'_>) -> Result<bool> {
        let mut made_progress = false;
        let mut waiting = Vec::new();
        batch.clear();
        for (index, ongoing) in searches.iter_mut().enumerate() {
            let width = self.next_width(ongoing.search.visits(), limits);
            made_progress |= ongoing.gather(width, batch, |leaf| waiting.push((index, leaf)));
        }
        if !batch.is_empty() {
            on_threads(limits, || self.evaluator.evaluate(batch))?;
        }
        for ((index, leaf), evaluation) in waiting.into_iter().zip(batch.evaluations()) {
            searches[index].apply(leaf, evaluation);
        }
        Ok(made_progress)
    }

    /// Whether several threads descend the tree. The result then depends on timing, as it does under a clock anyway.
    fn shares_tree(&self, search: &dyn Search, limits: Limits<'_>) -> bool {
        let ends_by_clock =
            limits.may_want_answer() && limits.visits.is_none() && self.simulations(limits) == MOST_VISITS;
        ends_by_clock && self.is_on_cpu() && threads(limits) > 1 && search.visits() >= BUSHY_VISITS
    }

    fn is_on_cpu(&self) -> bool {
        self.evaluator.batch_size().is_none()
    }

    fn advance_together(&self, ongoing: &mut Ongoing<'_>, limits: Limits<'_>) -> Result<bool> {
        let width = self.next_width(ongoing.search.visits(), limits).div_ceil(threads(limits));
        on_threads(limits, || ongoing.descend_together(&*self.evaluator, self.encoding, width))
    }

    /// Whether to answer now. Under a game's clock, a clear choice saves half its time for those that are close.
    fn is_time(&self, searches: &[Ongoing<'_>], limits: Limits<'_>, began: Instant) -> bool {
        let (Some(usual), Some(latest), [ongoing]) = (limits.deadline, limits.overtime, searches) else {
            return limits.wants_answer();
        };
        let deadline = match ongoing.search.runner_up_share() {
            Some(share) if share >= CLOSE_SHARE => latest,
            Some(share) if share < CLEAR_SHARE => began + usual.saturating_duration_since(began) / 2,
            _ => usual,
        };
        Limits { deadline: Some(deadline), ..limits }.wants_answer()
    }

    /// Whether a search takes part in the next batch. Under a clock it is also told how many simulations are left.
    fn goes_on(&self, ongoing: &mut Ongoing<'_>, limits: Limits<'_>, began: Instant) -> bool {
        let Ongoing { search, leaves, .. } = ongoing;
        let has_visits = limits.visits.is_some_and(|most| search.visits() >= most);
        if has_visits || is_memory_full(*search, limits) {
            return false;
        }
        let Some(deadline) = limits.overtime.or(limits.deadline) else { return true };
        let leaves_left = *leaves as f64 * (deadline - Instant::now()).div_duration_f64(began.elapsed());
        search.expect_at_most(leaves_left as usize);
        // A forced move saves its time. A short search goes on, so that it keeps the same tree as without a clock.
        search.has_choice() || self.simulations(limits) <= DEFAULT_SIMULATIONS
    }

    /// The leaves in one batch of a search of so many `simulations`. They can be shared among the cores, but are chosen
    /// without each other's results.
    fn width(&self, simulations: usize) -> usize {
        match self.config.algorithm {
            Algorithm::Playouts => 1,
            _ => (simulations / 64).clamp(1, 8).max(simulations / 256).min(MOST_LEAVES),
        }
    }

    /// The [width](Self::width) after so many `visits`. An open-ended search is taken to go on for a few times as long.
    fn next_width(&self, visits: usize, limits: Limits<'_>) -> usize {
        let expected = match self.simulations(limits) {
            MOST_VISITS => DEFAULT_SIMULATIONS.max(4 * visits),
            simulations => simulations,
        };
        let left = limits.visits.map_or(usize::MAX, |most| most.saturating_sub(visits));
        let useful = if self.is_on_cpu() { visits / VISITS_PER_CPU_LEAF } else { MOST_LEAVES };
        self.width(expected).min(useful).min(left).max(1)
    }

    fn result(&self, search: &mut dyn Search, limits: Limits<'_>) -> SearchResult {
        let result = search.result();
        let (mut line, line_visits) = search.line_after(result.action).into_iter().unzip();
        self.play_out_proof(search.position(), &mut line, result.mate);
        let mut candidates = search.candidates();
        candidates.sort_by_key(|candidate| candidate.action != result.action);
        for candidate in &mut candidates {
            self.play_out_proof(search.position(), &mut candidate.line, candidate.mate);
        }
        SearchResult {
            line,
            line_visits,
            candidates,
            simulations: search.visits(),
            is_memory_full: is_memory_full(search, limits),
            resigns: result.returns.is_none() && result.value.is_some_and(|value| value < self.resign_threshold),
            ..result
        }
    }

    /// Continues the `line` to a `mate` with the moves that the rules have proven, and the tree therefore lacks.
    fn play_out_proof(&self, root: &Position, line: &mut Vec<Action>, mate: Option<i32>) {
        let Some(plies) = mate.map(|mate| mate.unsigned_abs() as usize) else { return };
        let mut position = root.clone();
        line.iter().for_each(|&action| position.play(action));
        let rule_depth = self.config_for(root).rule_depth;
        let mut forced = Vec::new();
        while line.len() < plies && position.turn().mover().is_some() {
            position.forced(rule_depth, &mut forced);
            let Some(&action) = forced.first() else { break };
            position.play(action);
            line.push(action);
        }
    }
}

fn is_memory_full(search: &dyn Search, limits: Limits<'_>) -> bool {
    search.bytes() >= limits.bytes.unwrap_or(Limits::USUAL_BYTES)
}

fn threads(limits: Limits<'_>) -> usize {
    limits.threads.map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
}

fn on_threads<T: Send>(limits: Limits<'_>, work: impl FnOnce() -> T + Send) -> T {
    match limits.threads {
        Some(threads) => threads.install(work),
        None => work(),
    }
}
