//! Playing games out, several in step, so that a network gets their positions as a batch.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::MatchGame;
use super::seating::{Dice, Lineup};
use crate::error::{catch_panic, unless_interrupted};
use crate::formats::record::RESIGNED;
use crate::game::{Action, Position, Rules, Side, Value};
use crate::player::{Memory, Player};
use crate::random::{self, Purpose, Rng};
use crate::search::Limits;
use crate::{ErrorKind, Result, Stop, settle};

/// A game that is to be played.
#[derive(Clone)]
pub struct Fixture<'a> {
    pub opening: &'a [Action],
    pub lineup: Lineup,
    /// For the players' own random choices.
    pub rng: Rng,
    /// The seed of its [dice](Dice).
    pub dice: u64,
}

/// Some players, and who follows their games. A game for one has two, which each play it alone.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub rules: &'a Rules,
    pub players: &'a [&'a dyn Player],
    pub stop: &'a Stop,
    /// Hears of each game that ends.
    pub advance: &'a (dyn Fn() + Sync),
}

struct Ongoing<'a> {
    position: Position,
    lineup: &'a Lineup,
    dice: Dice,
    /// One for each side.
    memories: Vec<Memory>,
    /// The side that has resigned or forfeited, and why.
    concession: Option<(Side, String)>,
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
    pub fn play_until_failure<'f>(self, fixtures: &[Fixture<'f>]) -> (Vec<MatchGame>, Result<()>) {
        if self.rules.players() > 1 {
            return self.play_each(fixtures);
        }
        let alone =
            |fixture: &Fixture<'f>| [0, 1].map(|player| Fixture { lineup: Lineup::alone(player), ..fixture.clone() });
        let (games, outcome) = self.play_each(&fixtures.iter().flat_map(alone).collect::<Vec<_>>());
        let with_rival =
            |[game, rival]: &[MatchGame; 2]| MatchGame { rival: Some(Box::new(rival.clone())), ..game.clone() };
        (games.as_chunks().0.iter().map(with_rival).collect(), outcome)
    }

    /// So many `rounds` from the game's start, each with dice of its own. A single player has all seats in one game.
    pub fn play_from_start(self, rounds: usize, seed: u64) -> Result<Vec<MatchGame>> {
        let games_in_round = if self.players.len() == 1 { 1 } else { self.rules.players() };
        let mut rng = random::generator(seed, Purpose::Match, &[]);
        let mut fixtures = Vec::new();
        for round in 0..rounds {
            let dice = rng.random();
            for lineup in self.lineups(round).take(games_in_round) {
                fixtures.push(Fixture { opening: &[], lineup, rng: Rng::seed_from_u64(rng.random()), dice });
            }
        }
        let games = self.play(&fixtures)?;
        self.stop.check().map(|()| games)
    }

    /// The games of a `round`, in which the first player has each side once.
    pub fn lineups(self, round: usize) -> impl Iterator<Item = Lineup> {
        let kind = self.rules.kind();
        kind.sides().map(move |side| Lineup::new(self.players.len(), kind.players, round, side))
    }

    fn play_each(self, fixtures: &[Fixture<'_>]) -> (Vec<MatchGame>, Result<()>) {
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
        for player in (0..self.players.len()).cycle() {
            // The signal that stops a match may also have stopped an engine, whose forfeit must not count.
            self.stop.check()?;
            for game in games.extract_if(.., |game| game.mover().is_none()) {
                let has_first_player = game.lineup.sides_of(0).next().is_some();
                game.finish();
                has_first_player.then(self.advance);
            }
            if games.is_empty() {
                break;
            }
            self.let_move(player, &mut games)?;
        }
        Ok(())
    }

    /// Lets one of the players move in each game in which it is due.
    fn let_move(self, player: usize, games: &mut [Ongoing<'_>]) -> Result<()> {
        let mut due: Vec<_> = games
            .iter_mut()
            .filter(|game| game.mover().is_some_and(|side| game.lineup.player(side) == player))
            .collect();
        if due.is_empty() {
            return Ok(());
        }
        let mut questions: Vec<_> = due.iter_mut().map(|game| game.question()).collect();
        let results = match self.players[player].decide(&mut questions, Limits::until(self.stop)) {
            Ok(results) => results,
            // A player that can forfeit plays one game at a time.
            Err(error) if error.kind() == ErrorKind::Forfeit => {
                due.into_iter().for_each(|game| game.concede(&error.to_string()));
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        for (game, result) in due.into_iter().zip(results) {
            if result.resigns {
                game.concede(RESIGNED);
            } else {
                game.play(result.action);
            }
        }
        Ok(())
    }
}

impl<'a> Ongoing<'a> {
    fn new(rules: &Rules, fixture: &'a Fixture<'_>, record: &'a OnceLock<MatchGame>) -> Self {
        let mut position = rules.after(fixture.opening);
        let mut dice = Dice::new(fixture.dice);
        dice.play_after(Side::First, &mut position);

        let mut rng = fixture.rng.clone();
        let memories = position.kind().sides().map(|_| Memory::new(&mut rng)).collect();
        Self { position, lineup: &fixture.lineup, dice, memories, concession: None, record }
    }

    fn mover(&self) -> Option<Side> {
        self.position.turn().mover().filter(|_| self.concession.is_none())
    }

    fn due_side(&self) -> Side {
        self.mover().expect("a player is due")
    }

    fn question(&mut self) -> (&Position, &mut Memory) {
        let side = self.due_side();
        (&self.position, &mut self.memories[side.index()])
    }

    fn play(&mut self, action: Action) {
        let mover = self.due_side();
        self.position.play(action);
        self.dice.play_after(mover, &mut self.position);
    }

    fn concede(&mut self, reason: &str) {
        self.concession = Some((self.due_side(), reason.to_owned()));
    }

    fn finish(mut self) {
        let end = settle(&self.position);
        let kind = end.kind();
        let loser = self.concession.as_ref().map(|&(loser, _)| loser);
        let result = loser.filter(|_| kind.is_duel()).map_or_else(|| end.earned(), |loser| Value::of(loser, -1.0));
        let disputes = self.memories.iter_mut().map(|memory| loser.is_none().then(|| memory.dispute(&end))?).collect();
        self.record.get_or_init(|| MatchGame {
            actions: end.moves().to_vec(),
            fingerprint: BuildHasherDefault::<DefaultHasher>::default().hash_one(end.moves()),
            kind,
            lineup: self.lineup.clone(),
            result,
            concession: self.concession,
            disputes,
            rival: None,
        });
    }
}
