//! The [rules](Rule) on Burn's tensors, each of which holds a whole group of parameters.

use burn::tensor::Tensor;

use crate::train::rule::{self, MUON_MOMENTUM, Rule, Step};

/// The `values` after a `step`.
pub fn update(
    rule: Rule,
    values: Tensor<1>,
    gradient: Tensor<1>,
    memory: &mut [Tensor<1>],
    step: Step<'_>,
) -> Tensor<1> {
    let direction = match rule {
        Rule::AdamW { .. } => adam(gradient, memory, step),
        Rule::Adam => adam(gradient + values.clone() * step.config.weight_decay, memory, step),
        Rule::Muon { rows, columns } => muon(gradient, &mut memory[0], rows, columns),
        Rule::Track => gradient,
    };
    values * rule.keep(step) - direction * rule.rate(step)
}

/// `old`, moved the `fraction` of the way towards `new`.
pub fn blend(old: Tensor<1>, new: Tensor<1>, fraction: f64) -> Tensor<1> {
    old * (1.0 - fraction) + new * fraction
}

fn adam(gradient: Tensor<1>, memory: &mut [Tensor<1>], step: Step<'_>) -> Tensor<1> {
    let config = step.config;
    memory[0] = blend(memory[0].clone(), gradient.clone(), 1.0 - config.adam_beta1);
    memory[1] = blend(memory[1].clone(), gradient.square(), 1.0 - config.adam_beta2);
    let mean = memory[0].clone() / step.warmth(config.adam_beta1);
    let mean_square = memory[1].clone() / step.warmth(config.adam_beta2);
    mean / (mean_square.sqrt() + config.adam_epsilon)
}

fn muon(gradient: Tensor<1>, momentum: &mut Tensor<1>, rows: usize, columns: usize) -> Tensor<1> {
    let [len] = gradient.dims();
    *momentum = momentum.clone() * MUON_MOMENTUM + gradient.clone();
    let nesterov = (gradient + momentum.clone() * MUON_MOMENTUM).reshape([len / (rows * columns), rows, columns]);
    orthogonalise(nesterov).reshape([len]) * rule::muon_scale(rows, columns)
}

/// Brings every singular value of each tall matrix near 1.
fn orthogonalise(x: Tensor<3>) -> Tensor<3> {
    let [linear, cubic, quintic] = rule::MUON_COEFFICIENTS;
    let [count, rows, columns] = x.dims();
    let norm = x.clone().reshape([count, 1, rows * columns]).square().sum_dim(2).sqrt();
    (0..rule::MUON_ITERATIONS).fold(x / (norm + rule::MUON_EPSILON), |x, _| {
        let gram = x.clone().transpose().matmul(x.clone());
        let polynomial = gram.clone() * cubic + gram.clone().matmul(gram) * quintic;
        x.clone() * linear + x.matmul(polynomial)
    })
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;
    use crate::nn::forward::{download, upload};
    use crate::train::TrainConfig;

    fn tensor(numbers: &[f32]) -> Tensor<1> {
        upload(numbers, &Device::flex())
    }

    #[test]
    fn adamw_takes_the_steps_worked_by_hand() {
        let config = TrainConfig { learning_rate: 0.1, weight_decay: 0.5, ..TrainConfig::default() };
        let (rule, mut memory) = (Rule::AdamW { decays: true }, [tensor(&[0.0]), tensor(&[0.0])]);
        let step = |number| Step { config: &config, number, rate_factor: 1.0 };
        let first = update(rule, tensor(&[1.0]), tensor(&[2.0]), &mut memory, step(1));
        let second = update(rule, first.clone(), tensor(&[-1.0]), &mut memory, step(2));
        let direction = (0.08 / 0.19) / (0.0496_f32 / 0.0199).sqrt();
        assert!((download(first).unwrap()[0] - 0.85).abs() < 1e-6);
        assert!((download(second).unwrap()[0] - (0.85 * 0.95 - 0.1 * direction)).abs() < 1e-5);
    }

    #[test]
    fn without_a_gradient_adams_decay_takes_a_full_step_however_small_it_is() {
        let config = TrainConfig { learning_rate: 0.1, weight_decay: 1e-4, ..TrainConfig::default() };
        let first = Step { config: &config, number: 1, rate_factor: 1.0 };
        let step = |rule: Rule| {
            let after = update(rule, tensor(&[1.0]), tensor(&[0.0]), &mut [tensor(&[0.0]), tensor(&[0.0])], first);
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
