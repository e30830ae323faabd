//! Alpha-beta to a fixed depth over the network's value, which is how FiveStone-Gongzhu plays itself.
//!
//! The recursion is kept in a stack of frames, so that it can stop wherever it needs an evaluation.

use super::{Leaf, Search, SearchConfig, SearchResult, Step};
use crate::eval::{Evaluation, first_best, softmax};
use crate::game::{Action, Position, Side, Value};

/// No estimate counts as much as a finished game.
const MOST_CERTAIN: f32 = 0.99;

pub struct Lookahead {
    config: SearchConfig,
    root: Position,
    /// The position after the move that is being tried.
    cursor: Position,
    /// Its moves that are worth trying, once it has been handed out.
    cursor_moves: Vec<Action>,
    /// One for each ply of depth, of which the first `height` are in use.
    frames: Vec<Frame>,
    height: usize,
    /// The mover's value of each of the root's moves that has been tried.
    values: Vec<f32>,
    is_waiting: bool,
}

#[derive(Clone)]
struct Frame {
    position: Position,
    mover: Side,
    /// The likeliest first.
    moves: Vec<Action>,
    tried: usize,
    best: f32,
    /// What each side can get elsewhere, from its own view: alpha and beta.
    assured: [f32; 2],
}

impl Lookahead {
    pub fn new(config: SearchConfig, position: &Position) -> Self {
        let (root, cursor) = (position.clone(), position.clone());
        let frame =
            Frame { position: root.clone(), mover: Side::First, moves: vec![], tried: 0, best: 0.0, assured: [0.0; 2] };
        let frames = vec![frame; config.depth];
        Self {
            config,
            root,
            cursor,
            cursor_moves: Vec::new(),
            frames,
            height: 0,
            values: Vec::new(),
            is_waiting: false,
        }
    }

    /// Begins to try the moves of the cursor's position.
    fn push(&mut self, logits: &[f32]) {
        let assured = self.frames[..self.height].last().map_or([f32::NEG_INFINITY; 2], |parent| parent.assured);
        let frame = &mut self.frames[self.height];
        frame.position.clone_from(&self.cursor);
        frame.mover = self.cursor.turn().mover().expect("only unfinished positions are evaluated");
        frame.tried = 0;
        frame.best = f32::NEG_INFINITY;
        frame.assured = assured;
        let mut ranked: Vec<_> = self.cursor_moves.iter().zip(logits).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        let count = if self.config.candidates == 0 { usize::MAX } else { self.config.candidates };
        frame.moves.clear();
        frame.moves.extend(ranked.into_iter().take(count).map(|(action, _)| action));
        self.height += 1;
    }

    /// Notes the value of the move that is being tried.
    fn report(&mut self, value: Value) {
        let frame = &mut self.frames[self.height - 1];
        let value = value.to(frame.mover);
        frame.tried += 1;
        frame.best = frame.best.max(value);
        // The policy needs the exact value of each of the root's moves, so none may cut another short.
        if self.height == 1 {
            self.values.push(value);
        } else {
            frame.assured[frame.mover.index()] = frame.assured[frame.mover.index()].max(value);
        }
    }
}

impl Search for Lookahead {
    fn position(&self) -> &Position {
        &self.root
    }

    fn play(&mut self, action: Action) {
        self.root.play(action);
        self.cursor.clone_from(&self.root);
        self.values.clear();
        self.height = 0;
    }

    fn next_leaf(&mut self) -> Step<'_> {
        if self.is_waiting {
            return Step::Wait;
        }
        while let Some(frame) = self.frames[..self.height].last() {
            let is_refuted = frame.tried > 0 && -frame.best <= frame.assured[(!frame.mover).index()];
            match frame.moves.get(frame.tried).filter(|_| !is_refuted) {
                Some(&action) => {
                    self.cursor.clone_from(&frame.position);
                    self.cursor.play(action);
                    let Some(result) = self.cursor.result() else { break };
                    self.report(result);
                }
                None if self.height == 1 => return Step::Done,
                None => {
                    let value = Value::of(frame.mover, frame.best);
                    self.height -= 1;
                    self.report(value);
                }
            }
        }
        self.is_waiting = true;
        self.cursor.nearby(self.config.radius, &mut self.cursor_moves);
        Step::Evaluate { leaf: Leaf(self.height), position: &self.cursor, actions: &self.cursor_moves }
    }

    fn apply(&mut self, _: Leaf, evaluation: Evaluation<'_>) {
        self.is_waiting = false;
        match self.cursor.turn().mover().filter(|_| self.height == self.frames.len()) {
            Some(mover) => self.report(Value::of(mover, evaluation.wdl.value().clamp(-MOST_CERTAIN, MOST_CERTAIN))),
            None => self.push(evaluation.logits),
        }
    }

    fn result(&mut self) -> SearchResult {
        let moves = &self.frames[0].moves;
        let Some((&action, &value)) = first_best(moves.iter().zip(&self.values), |&(_, &value)| value) else {
            let action = if self.height > 0 { moves[0] } else { self.root.legal_actions()[0] };
            return SearchResult::of(action);
        };
        let mut probabilities: Vec<_> = self.values.iter().map(|value| value * self.config.sharpness as f32).collect();
        softmax(&mut probabilities);
        let policy = moves.iter().copied().zip(probabilities).collect();
        SearchResult { value: Some(value), ..SearchResult::with_policy(action, policy) }
    }
}
