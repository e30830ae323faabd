//! The [rules](Rule) on Burn's tensors, each of which holds a whole group of parameters.

use burn::tensor::Tensor;

use super::rule::{Rule, Step};
use crate::nn::operations::Kernels;

const MUON_MOMENTUM: f64 = 0.9;

/// Muon's quintic Newton–Schulz iteration: its rounds, and the factors of `X`, `X·XᵀX` and `X·(XᵀX)²`.
const MUON_ITERATIONS: usize = 5;
const MUON_COEFFICIENTS: [f64; 3] = [3.4445, -4.7750, 2.0315];

/// Added to the norm by which Muon divides a matrix.
const MUON_EPSILON: f64 = 1e-12;

/// The root mean square to which Muon's update is scaled, about that of AdamW's.
const MUON_RMS: f64 = 0.2;

/// One step of the optimiser.
pub struct Update<'a> {
    pub kernels: &'a dyn Kernels,
    pub step: Step<'a>,
}

/// A tensor and a factor that has yet to be applied to it, which spares a pass over the tensor.
pub struct Scaled {
    pub factor: f64,
    pub tensor: Tensor<1>,
}

impl Scaled {
    fn square(self) -> Self {
        Self { factor: self.factor * self.factor, tensor: self.tensor.square() }
    }
}

impl Update<'_> {
    /// The new `values` of a group with this `rule`, whose optimiser `state` is brought up to date too.
    pub fn apply(&self, rule: Rule, values: &Tensor<1>, gradient: Scaled, state: &mut [Tensor<1>]) -> Tensor<1> {
        let Self { kernels, step } = *self;
        let direction = match (rule, state) {
            (Rule::AdamW { .. }, [mean, square]) => self.adam(gradient, mean, square),
            (Rule::Adam, [mean, square]) => {
                let with_decay = kernels.axpby(gradient.factor, &gradient.tensor, step.config.weight_decay, values);
                self.adam(Scaled { factor: 1.0, tensor: with_decay }, mean, square)
            }
            (Rule::Muon { rows, columns }, [momentum]) => self.muon(&gradient, momentum, rows, columns),
            (Rule::Track, []) => gradient,
            _ => unreachable!("a group has the state that its rule names"),
        };
        kernels.axpby(rule.decay_factor(step), values, -rule.rate(step) * direction.factor, &direction.tensor)
    }

    /// The moving `average` of the weights, once they have become the `new` ones.
    pub fn average(&self, average: &Tensor<1>, new: &Tensor<1>) -> Tensor<1> {
        self.lerp(average, &Scaled { factor: 1.0, tensor: new.clone() }, self.step.ema_weight())
    }

    /// `old`, moved the `fraction` of the way towards `new`.
    fn lerp(&self, old: &Tensor<1>, new: &Scaled, fraction: f64) -> Tensor<1> {
        self.kernels.axpby(1.0 - fraction, old, fraction * new.factor, &new.tensor)
    }

    /// `m̂ / (√v̂ + ε)`, with the bias corrections moved into the scalars (Kingma and Ba 2015, section 2).
    fn adam(&self, gradient: Scaled, mean: &mut Tensor<1>, square: &mut Tensor<1>) -> Scaled {
        let config = self.step.config;
        *mean = self.lerp(mean, &gradient, 1.0 - config.adam_beta1);
        *square = self.lerp(square, &gradient.square(), 1.0 - config.adam_beta2);
        let root_correction = self.step.bias_correction(config.adam_beta2).sqrt();
        Scaled {
            factor: root_correction / self.step.bias_correction(config.adam_beta1),
            tensor: mean.clone() / (square.clone().sqrt() + config.adam_epsilon * root_correction),
        }
    }

    fn muon(&self, gradient: &Scaled, momentum: &mut Tensor<1>, rows: usize, columns: usize) -> Scaled {
        let [len] = gradient.tensor.dims();
        *momentum = self.kernels.axpby(MUON_MOMENTUM, momentum, gradient.factor, &gradient.tensor);
        let nesterov = self.kernels.axpby(MUON_MOMENTUM, momentum, gradient.factor, &gradient.tensor);
        let matrices = nesterov.reshape([len / (rows * columns), rows, columns]);
        Scaled {
            factor: MUON_RMS * (rows.max(columns) as f64).sqrt(),
            tensor: orthogonalise(self.kernels, matrices).reshape([len]),
        }
    }
}

/// Brings every singular value of each matrix near 1.
fn orthogonalise(kernels: &dyn Kernels, x: Tensor<3>) -> Tensor<3> {
    let [linear, cubic, quintic] = MUON_COEFFICIENTS;
    // One sum over a whole matrix would be left to a single thread of a GPU.
    let norm = x.clone().square().sum_dim(2).sum_dim(1).sqrt();
    (0..MUON_ITERATIONS).fold(x / (norm + MUON_EPSILON), |x, _| {
        let gram = kernels.gram(&x);
        let polynomial = kernels.add_product(cubic, &gram, quintic, &gram);
        kernels.add_product(linear, &x, 1.0, &polynomial)
    })
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;
    use crate::config::TrainConfig;
    use crate::nn::cpu::Isa;
    use crate::nn::forward::{download, upload};
    use crate::nn::{CpuKernels, Precision};

    const KERNELS: &CpuKernels = &CpuKernels { isa: Isa::Portable, precision: Precision::F32, threads: 1 };

    fn tensor(numbers: &[f32]) -> Tensor<1> {
        upload(numbers, &Device::flex())
    }

    /// A gradient of one number, which is split between the factor and the tensor as a batch's is.
    fn gradient(number: f32) -> Scaled {
        Scaled { factor: 0.25, tensor: tensor(&[4.0 * number]) }
    }

    fn update(config: &TrainConfig, number: u64) -> Update<'_> {
        Update { kernels: KERNELS, step: Step { config, number, rate_factor: 1.0 } }
    }

    #[test]
    fn adamw_takes_the_steps_worked_by_hand() {
        let config = TrainConfig { learning_rate: 0.1, weight_decay: 0.5, ..TrainConfig::default() };
        let rule = Rule::AdamW { decays: true };
        let mut state = [tensor(&[0.0]), tensor(&[0.0])];
        let first = update(&config, 1).apply(rule, &tensor(&[1.0]), gradient(2.0), &mut state);
        let second = update(&config, 2).apply(rule, &first, gradient(-1.0), &mut state);
        let direction = (0.08 / 0.19) / (0.0496_f32 / 0.0199).sqrt();
        assert!((download(first).unwrap()[0] - 0.85).abs() < 1e-6);
        assert!((download(second).unwrap()[0] - (0.85 * 0.95 - 0.1 * direction)).abs() < 1e-5);
    }

    #[test]
    fn without_a_gradient_adams_decay_takes_a_full_step_however_small_it_is() {
        let config = TrainConfig { learning_rate: 0.1, weight_decay: 1e-4, ..TrainConfig::default() };
        let step = |rule: Rule| {
            let mut state = [tensor(&[0.0]), tensor(&[0.0])];
            1.0 - download(update(&config, 1).apply(rule, &tensor(&[1.0]), gradient(0.0), &mut state)).unwrap()[0]
        };
        assert!((step(Rule::Adam) - 0.1).abs() < 1e-4 && step(Rule::AdamW { decays: true }) < 2e-5);
    }

    #[test]
    fn muon_evens_out_the_singular_values_of_each_matrix_and_keeps_their_directions() {
        let matrices = [[5.0, 0.0, 0.0, -0.1, 0.0, 0.0], [0.0, 0.0, 0.0, 2e-4, 1e-4, 0.0]].concat();
        let result = download(orthogonalise(KERNELS, tensor(&matrices).reshape([2, 3, 2]))).unwrap();
        for (before, after) in matrices.into_iter().zip(result) {
            assert!(
                if before == 0.0 { after == 0.0 } else { (0.65..1.25).contains(&(after * before.signum())) },
                "{after}"
            );
        }
    }
}
