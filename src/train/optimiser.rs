//! The rules by which parameters change. Each works on a whole group of parameters as one flat tensor, which takes a
//! few large operations instead of hundreds of small ones.

use burn::tensor::Tensor;

use super::config::{Optimiser, TrainConfig};
use crate::nn::graph::{Parameter, Role};

const MUON_MOMENTUM: f64 = 0.9;
/// The root mean square to which Muon's update is scaled, about that of AdamW's.
const MUON_RMS: f64 = 0.2;
/// The least share that a batch has in batch norm's running statistics.
const NORM_MOMENTUM: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Loshchilov and Hutter (2019).
    AdamW { decays: bool },
    /// Kingma and Ba (2015), with the decay inside the gradient, where the rule's scaling magnifies it.
    Adam,
    /// Jordan et al. (2024): momentum, orthogonalised as a `rows` × `columns` matrix for each parameter.
    Muon { rows: usize, columns: usize },
    /// Follows what the batches measure, which takes the place of a gradient.
    Track,
}

impl Rule {
    pub fn of(parameter: &Parameter, optimiser: Optimiser) -> Self {
        match (parameter.role, parameter.shape.last()) {
            (Role::Mean | Role::Variance, _) => Self::Track,
            _ if optimiser == Optimiser::Adam => Self::Adam,
            (Role::Tower, Some(&columns)) if optimiser == Optimiser::Muon => {
                Self::Muon { rows: parameter.len() / columns, columns }
            }
            (Role::Tower | Role::Outer | Role::Output, _) => Self::AdamW { decays: true },
            (Role::Bias | Role::Scale, _) => Self::AdamW { decays: false },
        }
    }

    /// The names of the tensors, each as long as the group, that it keeps between steps. They start at zero.
    pub fn memory(self) -> &'static [&'static str] {
        match self {
            Self::AdamW { .. } | Self::Adam => &["momentum", "square"],
            Self::Muon { .. } => &["momentum"],
            Self::Track => &[],
        }
    }

    /// The `values` after a `step`, counted from 1, in which the learning rates are `rate_factor` times their peaks.
    pub fn update(
        self,
        values: Tensor<1>,
        gradient: Tensor<1>,
        memory: &mut [Tensor<1>],
        config: &TrainConfig,
        step: u64,
        rate_factor: f64,
    ) -> Tensor<1> {
        let (direction, peak_rate, decay) = match self {
            Self::AdamW { decays } => {
                (adam(gradient, memory, config, step), config.learning_rate, f64::from(decays) * config.weight_decay)
            }
            Self::Adam => {
                (adam(gradient + values.clone() * config.weight_decay, memory, config, step), config.learning_rate, 0.0)
            }
            Self::Muon { rows, columns } => {
                (muon(gradient, &mut memory[0], rows, columns), config.muon_learning_rate, config.weight_decay)
            }
            Self::Track => return blend(values, gradient, NORM_MOMENTUM.max(1.0 / step as f64)),
        };
        let rate = peak_rate * rate_factor;
        values * (1.0 - rate * decay) - direction * rate
    }
}

/// `old`, moved the `fraction` of the way towards `new`.
pub fn blend(old: Tensor<1>, new: Tensor<1>, fraction: f64) -> Tensor<1> {
    old * (1.0 - fraction) + new * fraction
}

fn adam(gradient: Tensor<1>, memory: &mut [Tensor<1>], config: &TrainConfig, step: u64) -> Tensor<1> {
    memory[0] = blend(memory[0].clone(), gradient.clone(), 1.0 - config.adam_beta1);
    memory[1] = blend(memory[1].clone(), gradient.square(), 1.0 - config.adam_beta2);
    let unbiased = |mean: &Tensor<1>, beta: f64| mean.clone() / (1.0 - beta.powf(step as f64));
    unbiased(&memory[0], config.adam_beta1) / (unbiased(&memory[1], config.adam_beta2).sqrt() + config.adam_epsilon)
}

fn muon(gradient: Tensor<1>, momentum: &mut Tensor<1>, rows: usize, columns: usize) -> Tensor<1> {
    let [len] = gradient.dims();
    *momentum = momentum.clone() * MUON_MOMENTUM + gradient.clone();
    let nesterov = (gradient + momentum.clone() * MUON_MOMENTUM).reshape([len / (rows * columns), rows, columns]);
    orthogonalise(nesterov).reshape([len]) * (MUON_RMS * (rows.max(columns) as f64).sqrt())
}

/// Brings every singular value of each tall matrix near 1, by five steps of Muon's quintic Newton–Schulz iteration.
fn orthogonalise(x: Tensor<3>) -> Tensor<3> {
    const COEFFICIENTS: (f64, f64, f64) = (3.4445, -4.7750, 2.0315);
    let [count, rows, columns] = x.dims();
    let norm = x.clone().reshape([count, 1, rows * columns]).square().sum_dim(2).sqrt();
    (0..5).fold(x / (norm + 1e-12), |x, _| {
        let gram = x.clone().transpose().matmul(x.clone());
        let polynomial = gram.clone() * COEFFICIENTS.1 + gram.clone().matmul(gram) * COEFFICIENTS.2;
        x.clone() * COEFFICIENTS.0 + x.matmul(polynomial)
    })
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;
    use crate::nn::forward::{download, upload};

    fn tensor(numbers: &[f32]) -> Tensor<1> {
        upload(numbers, &Device::flex())
    }

    #[test]
    fn adamw_takes_the_steps_worked_by_hand() {
        let config = TrainConfig { learning_rate: 0.1, weight_decay: 0.5, ..TrainConfig::default() };
        let (rule, mut memory) = (Rule::AdamW { decays: true }, [tensor(&[0.0]), tensor(&[0.0])]);
        let first = rule.update(tensor(&[1.0]), tensor(&[2.0]), &mut memory, &config, 1, 1.0);
        let second = rule.update(first.clone(), tensor(&[-1.0]), &mut memory, &config, 2, 1.0);
        let direction = (0.08 / 0.19) / (0.0496_f32 / 0.0199).sqrt();
        assert!((download(first).unwrap()[0] - 0.85).abs() < 1e-6);
        assert!((download(second).unwrap()[0] - (0.85 * 0.95 - 0.1 * direction)).abs() < 1e-5);
    }

    #[test]
    fn without_a_gradient_adams_decay_takes_a_full_step_however_small_it_is() {
        let config = TrainConfig { learning_rate: 0.1, weight_decay: 1e-4, ..TrainConfig::default() };
        let step = |rule: Rule| {
            let after =
                rule.update(tensor(&[1.0]), tensor(&[0.0]), &mut [tensor(&[0.0]), tensor(&[0.0])], &config, 1, 1.0);
            1.0 - download(after).unwrap()[0]
        };
        assert!((step(Rule::Adam) - 0.1).abs() < 1e-4 && step(Rule::AdamW { decays: true }) < 2e-5);
    }

    #[test]
    fn muon_evens_out_the_singular_values_of_each_matrix_and_keeps_their_directions() {
        let matrices = [[5.0, 0.0, 0.0, -0.1, 0.0, 0.0], [0.0, 0.0, 0.0, 2e-4, 1e-4, 0.0]].concat();
        let result = download(orthogonalise(tensor(&matrices).reshape([2, 3, 2]))).unwrap();
        for (before, after) in matrices.into_iter().zip(result) {
            assert!(
                if before == 0.0 { after == 0.0 } else { (0.65..1.25).contains(&(after * before.signum())) },
                "{after}"
            );
        }
    }
}
