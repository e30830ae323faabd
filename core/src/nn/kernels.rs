//! The first layer's kernels, which are the only weights that can be read as pictures of the board.

use super::graph::FIRST_WEIGHTS;
use super::{Model, Tower};

/// A kernel whose weights all lie within this of each other is dead. FiveStone-Gongzhu draws those black.
pub const DEAD_RANGE: f32 = 1e-5;

pub struct Kernel {
    /// Its height and width.
    pub size: usize,
    /// `[plane, y, x]`
    pub weights: Vec<f32>,
}

impl Kernel {
    /// The least weight and the greatest.
    pub fn range(&self) -> (f32, f32) {
        self.weights.iter().fold((f32::INFINITY, f32::NEG_INFINITY), |(low, high), &x| (low.min(x), high.max(x)))
    }

    pub fn is_dead(&self) -> bool {
        let (low, high) = self.range();
        high - low < DEAD_RANGE
    }
}

#[doc(hidden)]
impl Model {
    pub fn first_kernels(&self) -> Vec<Kernel> {
        let shape = self.encoding().shape();
        // A dense layer's kernel is the whole board if that is square, and else a list.
        let (size, planes) = match self.config().tower {
            Tower::Convolutional => (self.config().first_kernel, shape.input_planes),
            Tower::Dense if shape.height == shape.width => (shape.width, shape.input_planes),
            Tower::Dense => (1, shape.inputs()),
        };
        let (weights, outputs) = (&self.weights()[FIRST_WEIGHTS], self.config().channels);
        let kernel = |output: usize| {
            let of_plane = |plane: usize| weights[plane * outputs + output..].iter().step_by(planes * outputs).copied();
            Kernel { size, weights: (0..planes).flat_map(of_plane).collect() }
        };
        (0..outputs).map(kernel).collect()
    }

    pub fn dead_kernels(&self) -> usize {
        self.first_kernels().iter().filter(|kernel| kernel.is_dead()).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::NetworkConfig;

    #[test]
    fn a_kernel_gathers_its_own_weights_and_a_flat_one_is_dead() {
        let config = NetworkConfig { channels: 2, first_kernel: 2, ..NetworkConfig::default() };
        let model = Model::random(&crate::games::registry().rules("gomoku").unwrap(), &config, 0);
        let mut weights = model.weights().clone();
        weights[FIRST_WEIGHTS] = (0..12).flat_map(|place| [place as f32, 1e-7 * place as f32]).collect();
        let model = model.with_weights(weights);
        assert_eq!(model.first_kernels()[0].weights, [0., 3., 6., 9., 1., 4., 7., 10., 2., 5., 8., 11.]);
        assert_eq!(model.dead_kernels(), 1);
    }
}
