//! Playing games out, several in step, so that a network gets their positions as a batch.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::error::{catch_panic, unless_interrupted};
use crate::formats::record::RESIGNED;
use crate::game::{Action, Position, Rules, Side, Value};
use crate::player::{Memory, Player};
use crate::random::Rng;
use crate::search::Limits;
use crate::{ErrorKind, Result, Stop, settle};

/// One game of a [`Match`](super::Match), which has an example.
#[derive(Clone, Debug)]
pub struct MatchGame {
    pub(crate) actions: Vec<Action>,
    /// A hash of the actions.
    pub(crate) fingerprint: u64,
    pub(crate) side: Side,
    pub(crate) result: Value,
    /// Why the loser lost, if not on the board.
    pub(crate) reason: Option<String>,
    /// For each of the match's players: what it says, if it is an outside program that sees another result.
    pub(crate) disputes: [Option<String>; 2],
}

impl MatchGame {
    /// Every move from the game's start, the opening included.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// The side that the match's first player had.
    pub fn side(&self) -> Side {
        self.side
    }

    /// For the match's first player: 1 for a win, 0 for a draw and −1 for a loss.
    pub fn outcome(&self) -> f32 {
        self.result.to(self.side)
    }

    /// Why the loser has forfeited, if it is an outside engine that has crashed, overrun its time or moved illegally.
    pub fn forfeit(&self) -> Option<&str> {
        self.reason.as_deref().filter(|&reason| reason != RESIGNED)
    }
}

/// A game that is to be played.
pub struct Fixture<'a> {
    pub opening: &'a [Action],
    /// The first player's.
    pub side: Side,
    pub rng: Rng,
}

/// Two players, and who follows their games.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub rules: &'a Rules,
    pub players: [&'a dyn Player; 2],
    pub stop: &'a Stop,
    /// Hears of each game that ends.
    pub advance: &'a (dyn Fn() + Sync),
}

struct Ongoing<'a> {
    position: Position,
    side: Side,
    /// The first player's first.
    memories: [Memory; 2],
    /// The side that has resigned or forfeited, and why.
    conceded: Option<(Side, String)>,
    record: &'a OnceLock<MatchGame>,
}

impl Table<'_> {
    /// The most games that are played in step.
    pub fn games_at_once(self) -> usize {
        self.players.iter().filter_map(|player| player.games_at_once()).min().unwrap_or(1)
    }

    /// Plays on the current rayon pool. After a stop it returns the games up to the first that is unfinished.
    /// They depend neither on the number of threads nor on each other, unless a player has a clock.
    pub fn play(self, fixtures: &[Fixture<'_>]) -> Result<Vec<MatchGame>> {
        let (games, outcome) = self.play_until_failure(fixtures);
        outcome.map(|()| games)
    }

    /// Like [`Self::play`], but a failure leaves the games before it.
    pub fn play_until_failure(self, fixtures: &[Fixture<'_>]) -> (Vec<MatchGame>, Result<()>) {
        let per_thread = fixtures.len().div_ceil(rayon::current_num_threads());
        let group = self.games_at_once().min(per_thread).max(1);
        let records: Vec<_> = fixtures.iter().map(|_| OnceLock::new()).collect();
        // The bridge hands the groups out in order, so that a match which is cut short has a whole beginning.
        let groups = fixtures.chunks(group).zip(records.chunks(group)).par_bridge();
        let outcome = groups.try_for_each(|(fixtures, records)| catch_panic(|| self.play_in_step(fixtures, records)));
        let games = records.into_iter().map_while(OnceLock::into_inner).collect();
        (games, unless_interrupted(outcome).map(drop))
    }

    fn play_in_step(self, fixtures: &[Fixture<'_>], records: &[OnceLock<MatchGame>]) -> Result<()> {
        let mut games: Vec<_> =
            fixtures.iter().zip(records).map(|(fixture, record)| Ongoing::new(self.rules, fixture, record)).collect();
        for player in [0, 1].into_iter().cycle() {
            // The signal that stops a match may also have stopped an engine, whose forfeit must not count.
            self.stop.check()?;
            for game in games.extract_if(.., |game| game.mover().is_none()) {
                game.finish();
                (self.advance)();
            }
            if games.is_empty() {
                break;
            }
            self.let_move(player, &mut games)?;
        }
        Ok(())
    }

    /// Lets one of the two players move in each game in which it is due.
    fn let_move(self, player: usize, games: &mut [Ongoing<'_>]) -> Result<()> {
        let mut due: Vec<_> = games.iter_mut().filter(|game| game.mover() == Some(game.side_of(player))).collect();
        if due.is_empty() {
            return Ok(());
        }
        let mut questions: Vec<_> = due.iter_mut().map(|game| (&game.position, &mut game.memories[player])).collect();
        let results = match self.players[player].decide(&mut questions, Limits::until(self.stop)) {
            Ok(results) => results,
            // A player that can forfeit plays one game at a time.
            Err(error) if error.kind() == ErrorKind::Forfeit => {
                due.into_iter().for_each(|game| game.concede(player, &error.to_string()));
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        for (game, result) in due.into_iter().zip(results) {
            if result.resigns {
                game.concede(player, RESIGNED);
            } else {
                game.position.play(result.action);
            }
        }
        Ok(())
    }
}

impl<'a> Ongoing<'a> {
    fn new(rules: &Rules, fixture: &Fixture<'_>, record: &'a OnceLock<MatchGame>) -> Self {
        let mut rng = fixture.rng.clone();
        let memories = [Memory::new(&mut rng), Memory::new(&mut rng)];
        Self { position: rules.after(fixture.opening), side: fixture.side, memories, conceded: None, record }
    }

    fn side_of(&self, player: usize) -> Side {
        if player == 0 { self.side } else { !self.side }
    }

    fn mover(&self) -> Option<Side> {
        self.position.turn().mover().filter(|_| self.conceded.is_none())
    }

    fn concede(&mut self, player: usize, reason: &str) {
        self.conceded = Some((self.side_of(player), reason.to_owned()));
    }

    fn finish(mut self) {
        self.position = settle(&self.position);
        let (loser, reason) = self.conceded.unzip();
        let result = loser.map(|loser| Value::of(loser, -1.0)).or(self.position.turn().result());
        let result = result.expect("the game is over");
        let disputes =
            self.memories.each_mut().map(|memory| loser.is_none().then(|| memory.dispute(&self.position))?);
        self.record.get_or_init(|| MatchGame {
            actions: self.position.moves().to_vec(),
            fingerprint: BuildHasherDefault::<DefaultHasher>::default().hash_one(self.position.moves()),
            side: self.side,
            result,
            reason,
            disputes,
        });
    }
}
