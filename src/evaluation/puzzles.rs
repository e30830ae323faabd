//! Positions with known right moves.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::formats::record::Puzzle;
use crate::game::Action;
use crate::player::PlayerSpec;
use crate::random::{self, Purpose};
use crate::{Result, Stop};

/// Puzzles that one task solves in step, so that a network gets them as a batch.
const IN_STEP: usize = 8;

/// Puzzles that were tried, and how many of them were solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Solved {
    pub puzzles: usize,
    pub solved: usize,
}

impl Solved {
    pub fn of<'a>(attempts: impl IntoIterator<Item = (&'a Puzzle, &'a Action)>) -> Self {
        attempts.into_iter().fold(Self::default(), |sum, (puzzle, answer)| Self {
            puzzles: sum.puzzles + 1,
            solved: sum.solved + usize::from(puzzle.best.contains(answer)),
        })
    }

    /// The count for each kind that a puzzle names.
    pub fn by_kind<'a>(puzzles: &'a [Puzzle], answers: &[Action]) -> BTreeMap<&'a str, Self> {
        let of_kind = |kind| Self::of(puzzles.iter().zip(answers).filter(|(puzzle, _)| puzzle.kind.as_deref() == kind));
        let mut counts = BTreeMap::new();
        for kind in puzzles.iter().filter_map(|puzzle| puzzle.kind.as_deref()) {
            counts.entry(kind).or_insert_with(|| of_kind(Some(kind)));
        }
        counts
    }

    pub fn share(self) -> f64 {
        self.solved as f64 / self.puzzles.max(1) as f64
    }
}

/// The player's move in each puzzle. `advance` hears how many more are done.
pub fn answer(
    puzzles: &[Puzzle],
    spec: &PlayerSpec,
    seed: u64,
    stop: &Stop,
    advance: &(dyn Fn(usize) + Sync),
) -> Result<Vec<Action>> {
    let mut answers = Vec::new();
    for alike in puzzles.chunk_by(|a, b| a.record.rules.name() == b.record.rules.name()) {
        let player = spec.for_game(&alike[0].record.rules)?;
        let solve = |(number, puzzles): (usize, &[Puzzle])| {
            let mut rng = random::generator(seed, Purpose::Match, &[answers.len() as u64, number as u64]);
            let positions: Vec<_> = puzzles.iter().map(|puzzle| puzzle.record.position()).collect();
            player.moves(&positions, &mut rng, stop).inspect(|moves| advance(moves.len()))
        };
        let moves = alike.par_chunks(IN_STEP).enumerate().map(solve).collect::<Result<Vec<_>>>()?;
        answers.extend(moves.concat());
    }
    Ok(answers)
}
