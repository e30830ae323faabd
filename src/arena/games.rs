//! Playing games out.

use crate::Result;
use crate::error::Kind;
use crate::game::{Action, Position, Rules, Side, Value};
use crate::player::{Limits, Memory, Player};
use crate::random::Rng;

/// A game between two players, of whom the first has `side`.
pub struct Played {
    pub actions: Vec<Action>,
    pub side: Side,
    pub result: Value,
    /// Why the loser lost, if not on the board.
    pub reason: Option<String>,
}

impl Played {
    /// For the first player: 1, 0 or −1.
    pub fn outcome(&self) -> f32 {
        self.result.to(self.side)
    }
}

struct Ongoing {
    actions: Vec<Action>,
    position: Position,
    memories: [Memory; 2],
    /// The side that has resigned or forfeited, and why.
    conceded: Option<(Side, String)>,
}

/// Plays on from each of the `openings` in step, so that a network gets the games' positions as a batch.
/// The first of the `players` has `side`. Once told to `stop` it returns no game.
pub fn play_out(
    rules: &Rules,
    openings: &[Vec<Action>],
    side: Side,
    players: [&dyn Player; 2],
    rng: &mut Rng,
    stop: &dyn Fn() -> bool,
) -> Result<Vec<Played>> {
    let begin = |opening: &Vec<Action>| Ongoing {
        actions: opening.clone(),
        position: rules.after(opening),
        memories: Default::default(),
        conceded: None,
    };
    let mut games: Vec<_> = openings.iter().map(begin).collect();
    while games.iter().any(|game| game.mover().is_some()) {
        for (player, side) in players.into_iter().zip([side, !side]) {
            let mut due: Vec<_> = games.iter_mut().filter(|game| game.mover() == Some(side)).collect();
            if !due.is_empty() {
                advance(&mut due, side, player, rng)?;
            }
            // The signal that stops a match may also have stopped an engine, whose forfeit must not count.
            if stop() {
                return Ok(Vec::new());
            }
        }
    }
    let finish = |Ongoing { actions, position, conceded, .. }| {
        let (loser, reason) = conceded.unzip();
        let result = loser.map(|loser| Value::of(loser, -1.0)).or(position.turn().result());
        Played { actions, side, result: result.expect("the game is over"), reason }
    };
    Ok(games.into_iter().map(finish).collect())
}

impl Ongoing {
    fn mover(&self) -> Option<Side> {
        self.position.turn().mover().filter(|_| self.conceded.is_none())
    }
}

/// Lets `player` move for `side` in each of the `games`.
fn advance(games: &mut [&mut Ongoing], side: Side, player: &dyn Player, rng: &mut Rng) -> Result<()> {
    let positions: Vec<_> = games.iter().map(|game| game.position.clone()).collect();
    let mut memories: Vec<_> = games.iter_mut().map(|game| std::mem::take(&mut game.memories[side.index()])).collect();
    let decisions = match player.decide(&positions, &mut memories, rng, Limits::default()) {
        Ok(decisions) => decisions,
        // A player that can forfeit plays one game at a time.
        Err(error) if error.kind() == Kind::Forfeit => {
            games.iter_mut().for_each(|game| game.conceded = Some((side, error.to_string())));
            return Ok(());
        }
        Err(error) => return Err(error),
    };
    for ((game, decision), memory) in games.iter_mut().zip(decisions).zip(memories) {
        if decision.resigns {
            game.conceded = Some((side, "resigned".to_owned()));
        } else {
            game.position.play(decision.action);
            game.actions.push(decision.action);
            game.memories[side.index()] = memory;
        }
    }
    Ok(())
}
