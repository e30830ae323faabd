//! The network's outputs: the logits of the legal moves, and those of the outcomes.

use cubecl::prelude::*;

use super::{Board, LANES, Vector4, cube_size};
use crate::gpu::context::{Buffer, Context, F32};
use crate::nn::graph::OUTCOMES;

/// The threads that share one position's moves.
pub const POSITION_UNITS: usize = 64;

/// Some actions of each position of a batch.
pub struct Moves {
    /// Where those of each position begin, and where the last one's end.
    starts: Vec<u32>,
    actions: Vec<u16>,
}

/// [`Moves`] on the device.
pub struct UploadedMoves {
    words: Buffer,
    pub positions: usize,
    moves: usize,
}

/// The outputs of the heads, or their gradients.
pub struct Heads {
    pub policy: Buffer,
    pub board: Board,
    /// The actions that the `policy` has: the cells of its first channel, then those of its second, and so on.
    pub board_actions: usize,
    /// A row for each position with the logits of any further actions.
    pub extra_policy: Option<Buffer>,
    /// A vector for each position.
    pub value: Buffer,
}

#[derive(CubeLaunch, CubeType)]
pub struct DeviceMoves {
    /// The starts, followed by the actions, two to a word.
    words: Box<[u32]>,
    pub positions: usize,
}

#[derive(CubeLaunch, CubeType)]
pub struct Policy<E: Float> {
    on_board: Box<[E]>,
    extra: Box<[E]>,
    cells: usize,
    channels: usize,
    board_actions: usize,
    extra_channels: usize,
}

#[cube]
impl DeviceMoves {
    pub fn start(&self, position: usize) -> usize {
        self.words[position] as usize
    }

    pub fn action(&self, index: usize) -> usize {
        let pair = self.words[self.positions + 1 + index / 2];
        ((pair >> (index % 2 * 16) as u32) & 0xffff) as usize
    }
}

#[cube]
impl<E: Float> Policy<E> {
    pub fn read(&self, position: usize, action: usize) -> f32 {
        if action < self.board_actions {
            f32::cast_from(self.on_board[self.board_place(position, action)])
        } else {
            f32::cast_from(self.extra[self.extra_place(position, action)])
        }
    }

    pub fn write(&mut self, position: usize, action: usize, value: f32) {
        if action < self.board_actions {
            let at = self.board_place(position, action);
            self.on_board[at] = E::cast_from(value);
        } else {
            let at = self.extra_place(position, action);
            self.extra[at] = E::cast_from(value);
        }
    }

    fn board_place(&self, position: usize, action: usize) -> usize {
        (position * self.cells + action % self.cells) * self.channels + action / self.cells
    }

    fn extra_place(&self, position: usize, action: usize) -> usize {
        position * self.extra_channels + action - self.board_actions
    }
}

/// A cube handles a position. The `logits` are those of all moves, followed by those of each position's outcomes.
#[cube(launch)]
fn gather<E: Float>(
    moves: DeviceMoves,
    policy: Policy<E>,
    value: &[E],
    logits: &mut [f32],
    #[define(E)] _element: ElemType,
) {
    let position = CUBE_POS_X as usize;
    let unit = UNIT_POS as usize;
    for index in range_stepped(moves.start(position) + unit, moves.start(position + 1), POSITION_UNITS) {
        logits[index] = policy.read(position, moves.action(index));
    }
    if unit < OUTCOMES {
        let at = moves.start(moves.positions) + position * OUTCOMES + unit;
        logits[at] = f32::cast_from(value[position * LANES + unit]);
    }
}

/// Swaps win and loss where the input's number at `sign_at` is −1.
#[cube(launch)]
fn orient<E: Float>(
    input: &[E],
    logits: &[Vector4<E>],
    oriented: &mut [Vector4<E>],
    sign_at: usize,
    #[define(E)] _element: ElemType,
) {
    if ABSOLUTE_POS < logits.len() {
        let sign = input[ABSOLUTE_POS * (input.len() / logits.len()) + sign_at];
        let mut outcomes = logits[ABSOLUTE_POS];
        let win = outcomes.extract(0usize);
        let loss = outcomes.extract(2usize);
        let shift = (win - loss) * (sign - E::new(1.0)) * E::new(0.5);
        outcomes.insert(0usize, win + shift);
        outcomes.insert(2usize, loss - shift);
        oriented[ABSOLUTE_POS] = outcomes;
    }
}

impl Moves {
    pub fn new() -> Self {
        Self { starts: vec![0], actions: Vec::new() }
    }

    /// Adds a position.
    pub fn push(&mut self, actions: impl IntoIterator<Item = usize>) {
        self.actions.extend(actions.into_iter().map(|action| action as u16));
        self.starts.push(self.actions.len() as u32);
    }

    pub fn upload(&self, context: &Context) -> UploadedMoves {
        let word = |pair: &[u16]| pair.iter().rfold(0, |word, &action| word << 16 | u32::from(action));
        let words: Vec<_> = self.starts.iter().copied().chain(self.actions.chunks(2).map(word)).collect();
        UploadedMoves { words: context.upload(&words), positions: self.starts.len() - 1, moves: self.actions.len() }
    }
}

impl UploadedMoves {
    /// A cube for each position.
    pub(super) fn cubes(&self) -> (CubeCount, CubeDim) {
        (CubeCount::Static(self.positions as u32, 1, 1), CubeDim::new_1d(POSITION_UNITS as u32))
    }

    pub(super) fn arg(&self) -> DeviceMovesLaunch {
        DeviceMovesLaunch::new(self.words.arg(), self.positions)
    }
}

impl Heads {
    pub(super) fn policy_arg<E: Float>(&self, context: &Context) -> PolicyLaunch<E> {
        let positions = self.value.len() / LANES;
        let extra = self.extra_policy.clone().unwrap_or_else(|| context.nothing());
        PolicyLaunch::new(
            self.policy.arg(),
            extra.arg(),
            self.board.cells(),
            self.board.channels,
            self.board_actions,
            extra.len() / positions,
        )
    }
}

impl Context {
    /// The logits of the `moves`, followed by those of each position's outcomes.
    pub fn gather(&self, heads: &Heads, moves: &UploadedMoves) -> Buffer {
        let logits = self.empty(moves.moves + moves.positions * OUTCOMES, F32);
        let (cubes, size) = moves.cubes();
        let policy = heads.policy_arg(self);
        let value = &heads.value;
        gather::launch(self.launcher(), cubes, size, moves.arg(), policy, value.arg(), logits.arg(), value.element());
        logits
    }

    /// The first colour's outcomes as the mover's, by the sign in a `plane` of the `input`. It is its own gradient.
    pub fn orient(&self, logits: &Buffer, input: &Buffer, plane: usize) -> Buffer {
        let oriented = self.empty_like(logits);
        let cubes = self.each_vector(logits);
        let element = logits.element();
        orient::launch(self.launcher(), cubes, cube_size(), input.arg(), logits.arg(), oriented.arg(), plane, element);
        oriented
    }
}
