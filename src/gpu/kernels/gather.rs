//! The only outputs that play reads back: the logits of the moves that it has asked about, and the value head's.

use burn::backend::TensorMetadata;
use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;
use cubecl::prelude::*;

use super::grid;
use crate::eval::Batch;
use crate::gpu::context::{Context, arg};

/// The threads that share one position's moves.
const POSITION_UNITS: usize = 64;

/// Some actions of each position.
pub struct Moves {
    /// Where the moves of each position begin and where the last one's end, followed by their actions, two to a word.
    words: CubeTensor,
    count: usize,
}

/// A cube handles a position.
#[cube(launch)]
fn gather(
    moves: &[u32],
    policy: &[f32],
    value: &[f32],
    logits: &mut [f32],
    #[comptime] actions: usize,
    #[comptime] outputs: usize,
) {
    let positions = CUBE_COUNT_X as usize;
    let position = CUBE_POS_X as usize;
    let unit = UNIT_POS as usize;
    for index in range_stepped(moves[position] as usize + unit, moves[position + 1] as usize, POSITION_UNITS) {
        let pair = moves[positions + 1 + index / 2];
        let action = (pair >> (index % 2 * 16) as u32) & 0xffff;
        logits[index] = policy[position * actions + action as usize];
    }
    if unit < outputs {
        let output = position * outputs + unit;
        logits[moves[positions] as usize + output] = value[output];
    }
}

impl Context {
    pub fn upload_moves(&self, batches: &[Batch]) -> Moves {
        let mut words = vec![0];
        let mut actions = Vec::new();
        for batch in batches {
            words.extend(batch.action_ends().map(|end| (actions.len() + end) as u32));
            actions.extend(batch.all_actions().iter().map(|action| action.index() as u16));
        }
        let count = actions.len();
        actions.resize(count.next_multiple_of(2), 0);
        words.extend(actions.as_chunks().0.iter().map(|&[low, high]| u32::from(low) | u32::from(high) << 16));
        Moves { words: self.upload_words(words), count }
    }

    /// The logits of the `moves`, followed by each position's outputs of the `value` head.
    pub fn gather(&self, policy: &CubeTensor, value: &CubeTensor, moves: &Moves) -> CubeTensor {
        let [positions, actions] = policy.shape().dims();
        let [_, outputs] = value.shape().dims();
        let logits = self.empty([moves.count + positions * outputs], DType::F32);
        gather::launch(
            &self.client,
            grid(positions, 1, 1),
            CubeDim::new_1d(POSITION_UNITS as u32),
            arg(&moves.words),
            arg(policy),
            arg(value),
            arg(&logits),
            actions,
            outputs,
        );
        logits
    }
}
