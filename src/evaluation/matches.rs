//! A match: each opening once from each seat, with the same dice.

use std::collections::HashSet;

use rand::RngExt;

use super::games::{Fixture, Table};
use super::openings::RandomOpenings;
use super::{Forfeits, MatchGame, MeanScores, Share};
use crate::error::catch_panic;
use crate::game::{Action, Rules, Side};
use crate::random::{self, Purpose};
use crate::stats::elo::{self, Sprt};
use crate::stats::{Estimate, Tally};
use crate::{Bot, Error, Result, Stop};

/// The rounds for each thread that are set up at a time.
const ROUNDS_AT_ONCE: usize = 512;

/// The fewest rounds for each thread between two looks at a sequential test.
const SPRT_ROUNDS_AT_ONCE: usize = 4;

/// A match between two bots. It is played in rounds, whose games have the same opening and the same dice, and in which
/// the first bot has each side once. Its opponent takes all other seats. In a game for one, each plays alone.
///
/// Games are played in step, so that a network gets their positions as a batch, and on all threads of the current
/// rayon pool. They depend only on the seed, unless a bot has a clock.
///
/// ```
/// use zerokiln::{Bot, Match, games};
///
/// let registry = games::registry();
/// let network = Bot::load("connect4:sims=0", None, &registry)?;
/// let random = Bot::load("random", Some("connect4"), &registry)?;
///
/// let result = Match::new(&network, &random).games(20).seed(7).play()?;
/// assert!(result.wins() > result.losses() && result.elo() > 0.0);
/// for game in result.games() {
///     println!("{:?}: {}", network.rules().start().line_names(game.actions()), game.outcome());
/// }
/// # Ok::<(), zerokiln::Error>(())
/// ```
#[must_use]
pub struct Match<'a> {
    bots: Vec<&'a Bot>,
    games: usize,
    opening_moves: Option<usize>,
    /// With none they are random.
    openings: &'a [Vec<Action>],
    seed: u64,
    sprt: Option<Sprt>,
    stop: Stop,
    advance: &'a (dyn Fn() + Sync),
}

/// The games of a [`Match`], which has an example. Results are those of its first player.
#[derive(Clone, Debug)]
pub struct MatchResult(pub(super) Vec<MatchGame>);

impl<'a> Match<'a> {
    /// A match of 100 games, with the seed 1.
    pub fn new(player: &'a Bot, opponent: &'a Bot) -> Self {
        let bots = vec![player, opponent];
        Self {
            bots,
            games: 100,
            opening_moves: None,
            openings: &[],
            seed: 1,
            sprt: None,
            stop: Stop::new(),
            advance: &|| (),
        }
    }

    /// Seats a further bot, in a game for three or more. The last one takes the seats that are left over.
    pub fn with(mut self, bot: &'a Bot) -> Self {
        self.bots.push(bot);
        self
    }

    /// Sets the number of games. With more than two seats, the last round is played out.
    pub fn games(self, games: usize) -> Self {
        Self { games, ..self }
    }

    /// Sets the random moves with which each round begins. By default the game decides it.
    pub fn opening_moves(self, moves: usize) -> Self {
        Self { opening_moves: Some(moves), ..self }
    }

    /// Sets the moves with which the rounds begin, instead of random ones. After the last the first comes again.
    pub fn openings(self, openings: &'a [Vec<Action>]) -> Self {
        Self { openings, ..self }
    }

    /// Sets the seed of the openings, of the dice and of the bots' random choices.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Lets a handle end the match early. The result then has the games up to the first that was unfinished.
    pub fn stop_on(self, stop: &Stop) -> Self {
        Self { stop: stop.clone(), ..self }
    }

    /// Has `listener` called after each game, from any thread.
    pub fn on_game(self, listener: &'a (dyn Fn() + Sync)) -> Self {
        Self { advance: listener, ..self }
    }

    /// Ends the match as soon as a sequential test is decided.
    pub(crate) fn sprt(self, sprt: Option<Sprt>) -> Self {
        Self { sprt, ..self }
    }

    /// Plays the match.
    ///
    /// # Errors
    /// If the bots play different games or outnumber the seats, if an opening is illegal or ends the game, or if an
    /// evaluator or the game fails.
    pub fn play(self) -> Result<MatchResult> {
        let (result, outcome) = self.play_until_failure();
        outcome.map(|()| result)
    }

    /// Like [`Self::play`], but a failure leaves the games before it.
    pub(crate) fn play_until_failure(self) -> (MatchResult, Result<()>) {
        let mut result = MatchResult(Vec::new());
        let outcome = catch_panic(|| self.play_into(&mut result));
        (result, outcome)
    }

    fn play_into(&self, result: &mut MatchResult) -> Result<()> {
        let rules = self.bots[0].rules();
        self.check(rules)?;
        let seats = rules.players();
        let length = if seats > 2 { self.games.next_multiple_of(seats) } else { self.games };
        let players: Vec<_> = self.bots.iter().map(|bot| bot.player()).collect();
        let table = Table { rules, players: &players, stop: &self.stop, advance: self.advance };
        let rounds_per_thread = match self.sprt {
            Some(_) => SPRT_ROUNDS_AT_ONCE.max(table.games_at_once() / seats),
            None => ROUNDS_AT_ONCE,
        };
        let random = RandomOpenings::for_match(rules, self.opening_moves, self.seed).endless();
        let mut supply = self.openings.iter().cloned().cycle().chain(random);
        while result.0.len() < length && !self.stop.is_requested() {
            let first = result.0.len();
            let count = (seats * rounds_per_thread * rayon::current_num_threads()).min(length - first);
            let openings: Vec<_> = supply.by_ref().take(count.div_ceil(seats)).collect();
            let mut fixtures = Vec::new();
            for (opening, round) in openings.iter().zip(first / seats..) {
                let dice = random::generator(self.seed, Purpose::Match, &[3, round as u64]).random();
                for (lineup, game) in table.lineups(round).zip(round * seats..length) {
                    let rng = random::generator(self.seed, Purpose::Match, &[1, game as u64]);
                    fixtures.push(Fixture { opening, lineup, rng, dice });
                }
            }
            let (games, outcome) = table.play_until_failure(&fixtures);
            for game in games {
                result.0.push(game);
                let ends_round = result.0.len().is_multiple_of(seats);
                if ends_round && self.sprt.is_some_and(|sprt| sprt.verdict(&result.pairs()).is_some()) {
                    return Ok(());
                }
            }
            outcome?;
        }
        Ok(())
    }

    fn check(&self, rules: &Rules) -> Result<()> {
        let game = rules.name();
        for other in self.bots.iter().map(|bot| bot.rules()) {
            if other.name() != game {
                return Err(Error::input(format!("one bot plays {game}, and the other {}", other.name())));
            }
            if (other.shape(), other.kind()) != (rules.shape(), rules.kind()) {
                return Err(Error::input(format!("the bots play two different games that are both called {game}")));
            }
        }
        if self.bots.len() > rules.players().max(2) {
            return Err(Error::input(format!("{game} has no seats for {} bots", self.bots.len())));
        }
        let is_open = |opening: &Vec<Action>| rules.try_after(opening).is_some_and(|end| !end.turn().is_over());
        match self.openings.iter().position(|opening| !is_open(opening)) {
            Some(index) => Err(Error::input(format!("opening {} is not an unfinished game of {game}", index + 1))),
            None => Ok(()),
        }
    }
}

impl MatchResult {
    /// The games in order, round by round.
    pub fn games(&self) -> &[MatchGame] {
        &self.0
    }

    /// The games that the first player has won.
    pub fn wins(&self) -> usize {
        self.tally().wins as usize
    }

    /// The games that were drawn.
    pub fn draws(&self) -> usize {
        self.tally().draws as usize
    }

    /// The games that the first player has lost.
    pub fn losses(&self) -> usize {
        self.tally().losses as usize
    }

    /// The first player's lead in Elo. With more than two seats, it follows from how often it ends ahead of each other one.
    /// In a game for one it says only how often it scores more, so compare the [mean scores](Self::mean_scores).
    pub fn elo(&self) -> f64 {
        self.elo_estimate().mean
    }

    /// The 95% interval of that lead, if there are enough games for one. Games that repeat others do not narrow it.
    pub fn elo_interval(&self) -> Option<(f64, f64)> {
        self.elo_estimate().bounds()
    }

    /// The games that differ from all before them in some move.
    pub fn distinct_games(&self) -> usize {
        self.0.iter().map(|game| game.fingerprint).collect::<HashSet<_>>().len()
    }

    /// The losses that the first player has had by [forfeit](MatchGame::forfeit).
    pub fn forfeits(&self) -> usize {
        Forfeits::of(&self.0).forfeits
    }

    /// The wins that the first player has had because its opponent has [forfeited](MatchGame::forfeit).
    pub fn opponent_forfeits(&self) -> usize {
        Forfeits::of(&self.0).opponent_forfeits
    }

    /// The first player's wins, draws and losses in the games in which it had this `side`.
    pub fn as_side(&self, side: Side) -> [usize; 3] {
        let Tally { wins, draws, losses } = self.tally_as(side);
        [wins, draws, losses].map(|count| count as usize)
    }

    /// The part of the wins that the bot with this number has had in each of its seats, and its 95% interval.
    /// Among equals it is one over the number of seats.
    pub fn share(&self, bot: usize) -> (f64, (f64, f64)) {
        let Share { share, share_low, share_high } = self.share_of(bot);
        (share, (share_low, share_high))
    }

    /// The first player's mean score and its opponent's, in a game for one.
    pub fn mean_scores(&self) -> Option<[f64; 2]> {
        MeanScores::of(&self.0).map(|scores| [scores.mean_score, scores.opponent_mean_score])
    }

    pub(crate) fn share_of(&self, bot: usize) -> Share {
        Share::of(self.distinct_rounds(), bot)
    }

    pub(crate) fn comparisons(&self) -> Tally {
        super::comparisons(&self.0)
    }

    /// Whether some round is left out of the intervals, as it repeats another.
    pub(crate) fn has_repeats(&self) -> bool {
        self.distinct_rounds().count() < self.rounds().count()
    }

    pub(crate) fn tally_as(&self, side: Side) -> Tally {
        super::tally(self.0.iter().filter(|game| game.side() == side))
    }

    pub(crate) fn tally(&self) -> Tally {
        super::tally(&self.0)
    }

    /// The first player's score in each [distinct round](Self::distinct_rounds).
    pub(crate) fn pairs(&self) -> Vec<f64> {
        self.distinct_rounds().map(|round| super::comparisons(round).score()).collect()
    }

    /// The rounds that are whole.
    fn rounds(&self) -> impl Iterator<Item = &[MatchGame]> {
        self.0.chunks_exact(self.0.first().map_or(1, |game| game.kind.players))
    }

    /// A round that repeats an earlier one is no evidence and is left out, unless the dice have made it so.
    fn distinct_rounds(&self) -> impl Iterator<Item = &[MatchGame]> {
        let mut seen = HashSet::new();
        let fingerprints = |round: &[MatchGame]| {
            round.iter().flat_map(MatchGame::with_rival).map(|game| game.fingerprint).collect::<Vec<_>>()
        };
        self.rounds().filter(move |round| round[0].kind.has_chance || seen.insert(fingerprints(round)))
    }

    pub(crate) fn elo_estimate(&self) -> Estimate {
        elo::difference(self.comparisons().score(), &self.pairs())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::threads::in_pool;
    use crate::{Batch, Evaluator};

    fn bot(player: &str) -> Bot {
        Bot::load(player, Some("gomoku:size=9"), &crate::games::registry()).unwrap()
    }

    #[test]
    fn a_deterministic_player_is_level_with_itself_over_varied_games() {
        let bot = bot("alphabeta");
        let result = Match::new(&bot, &bot).games(40).play().unwrap();
        assert_eq!(result.pairs(), [0.5; 20]);
        assert_eq!(result.elo(), 0.0);
        assert_eq!(result.0.iter().map(|game| &game.actions).collect::<HashSet<_>>().len(), 20);
        assert_eq!(result.distinct_games(), 20);
        assert_eq!(Match::new(&bot, &bot).games(5).play().unwrap().games().len(), 5);
    }

    #[test]
    fn the_same_dice_leave_no_luck_between_equal_players() {
        let bot = Bot::load("alphabeta", Some("backgammon"), &crate::games::registry()).unwrap();
        let result = Match::new(&bot, &bot).games(12).play().unwrap();
        assert_eq!((result.pairs(), result.distinct_games()), (vec![0.5; 6], 6));
    }

    #[test]
    fn the_shares_of_three_players_add_up_and_favour_the_stronger() {
        let bots = ["cautious", "greedy", "random"]
            .map(|player| Bot::load(player, Some("dots:players=3"), &crate::games::registry()).unwrap());
        let result = Match::new(&bots[0], &bots[1]).with(&bots[2]).games(300).play().unwrap();
        let [cautious, greedy, random] = [0, 1, 2].map(|bot| result.share(bot).0);
        assert!((cautious + greedy + random - 1.0).abs() < 1e-6 && random < cautious.min(greedy) / 2.0);
        assert_eq!(Side::First.onwards(3).map(|side| result.tally_as(side).games()).collect::<Vec<_>>(), [100; 3]);
    }

    #[test]
    fn in_a_game_for_one_each_bot_plays_each_deal() {
        let [searching, random] = ["mcts:rollouts=8", "random"]
            .map(|player| Bot::load(player, Some("2048"), &crate::games::registry()).unwrap());
        let result = Match::new(&searching, &random).games(4).play().unwrap();
        let [own, other] = result.mean_scores().unwrap();
        assert!(own > other && result.games().len() == 4 && result.wins() > result.losses());
        assert!(result.0.iter().all(|game| game.actions[..2] == game.rival.as_ref().unwrap().actions[..2]));
    }

    #[test]
    fn games_that_repeat_leave_the_interval_as_wide_as_it_was() {
        let [deep, shallow] = ["alphabeta:depth=2", "alphabeta"].map(bot);
        let [once, often] =
            [2, 20].map(|games| Match::new(&deep, &shallow).opening_moves(0).games(games).play().unwrap());
        assert_eq!((often.distinct_games(), often.elo_interval()), (2, once.elo_interval()));
        assert_eq!(often.as_side(Side::Second), once.as_side(Side::Second).map(|count| 10 * count));
    }

    #[test]
    fn a_clear_difference_ends_the_match_early() {
        let sprt = Sprt { low: 0.0, high: 50.0 };
        let result = Match::new(&bot("alphabeta"), &bot("random")).games(1000).sprt(Some(sprt)).play().unwrap();
        assert!(result.0.len() < 40);
        assert_eq!(sprt.verdict(&result.pairs()), Some(true));
    }

    #[test]
    fn the_games_do_not_depend_on_the_threads() {
        let [network, playouts] = ["gomoku9:level=0.5,symmetry=random", "mcts:rollouts=20"].map(bot);
        let play = |threads| {
            let result = in_pool(threads, || Match::new(&network, &playouts).games(12).play()).unwrap();
            result.0.into_iter().map(|game| game.actions).collect::<Vec<_>>()
        };
        assert_eq!(play(1), play(5));
    }

    #[test]
    fn a_device_gets_the_positions_of_many_games_at_once() {
        struct Largest(AtomicUsize);
        impl Evaluator for Largest {
            fn evaluate(&self, batch: &mut Batch) -> Result<()> {
                self.0.fetch_max(batch.len(), Ordering::Relaxed);
                Ok(())
            }
            fn batch_size(&self) -> Option<usize> {
                Some(50)
            }
        }
        let (random, device) = (bot("random"), Arc::new(Largest(0.into())));
        let player = Bot::with_evaluator(random.rules(), Arc::clone(&device) as _, "sims=2").unwrap();
        in_pool(1, || Match::new(&player, &random).games(60).play()).unwrap();
        assert_eq!(device.0.load(Ordering::Relaxed), 50);
    }

    #[test]
    fn a_stop_keeps_the_games_that_are_finished() {
        let (bot, stop) = (bot("random"), Stop::new());
        let request = || stop.request();
        let result = in_pool(1, || Match::new(&bot, &bot).stop_on(&stop).on_game(&request).play()).unwrap();
        assert_eq!(result.games().len(), 1);
    }
}
