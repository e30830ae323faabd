//! Training on a GPU. A step only launches kernels, and never waits for them.

use std::ops::Range;

use super::config::{TrainConfig, ValueLoss};
use super::rule::{self, Group, Rule, Step};
use super::state::{MEMORIES, Objective, ROOT_EPSILON, ReadBack, Snapshot, State};
use crate::Result;
use crate::gpu::kernels::{
    AdamStep, Cores, Descent, LANES, LossWeights, Moves, MuonStep, Regression, Targets, Trained,
};
use crate::gpu::{ALIGNMENT, Buffer, Gpu, Layout, Pass, out_of_memory};
use crate::nn::{Model, Precision, Weights};
use crate::replay::Samples;

/// Before they are rounded to `f16`, gradients are scaled as if the loss were this times the batch's sum.
const GRADIENT_GAIN: usize = 64;

/// Each buffer holds all parameters, group by group.
pub struct OnGpu {
    flat: Flat,
    /// The game's actions.
    actions: usize,
    precision: Precision,
    live: Buffer,
    ema: Buffer,
    gradients: Buffer,
    memory: [Buffer; MEMORIES],
    losses: Buffer,
    gpu: Gpu,
}

/// Where the parameters lie in such a buffer.
struct Flat {
    layout: Layout,
    starts: Vec<usize>,
    groups: Vec<(Group, Range<usize>)>,
    len: usize,
}

impl OnGpu {
    pub fn new(gpu: &Gpu, model: &Model, config: &TrainConfig) -> Self {
        let context = gpu.context();
        let flat = Flat::new(Layout::new(model.graph()), Group::all(model.graph(), config.optimiser));
        let weights = flat.join(model.weights());
        Self {
            actions: model.rules().shape().actions(),
            precision: config.precision,
            live: context.upload(&weights),
            ema: context.upload(&weights),
            gradients: context.zeros(flat.len),
            memory: std::array::from_fn(|_| context.zeros(flat.len)),
            losses: no_losses(gpu),
            gpu: gpu.clone(),
            flat,
        }
    }

    /// Overwrites the gradients, and adds to the `losses`.
    fn pass(&self, samples: &Samples, objective: Objective<'_>, losses: &Buffer) -> Result<()> {
        let context = self.gpu.context();
        let layout = &self.flat.layout;
        let targets = self.upload_targets(samples, objective.config);
        let batch_size = targets.legal.positions;
        if batch_size > layout.max_positions(context.max_len()) {
            return Err(out_of_memory());
        }
        let pass = Pass {
            context,
            layout,
            parameters: &self.flat.parts(&self.live),
            gradients: &self.flat.parts(&self.gradients),
            cores: self.cores(batch_size),
        };
        pass.run(&samples.planes, &targets, loss_weights(objective), losses);
        Ok(())
    }

    fn cores(&self, batch_size: usize) -> Cores {
        self.gpu.cores(self.precision, (GRADIENT_GAIN * batch_size.next_power_of_two()) as f32)
    }

    fn upload_targets(&self, samples: &Samples, config: &TrainConfig) -> Targets {
        let context = self.gpu.context();
        let mut moves = Moves::new();
        for legal in samples.legal.chunks_exact(self.actions) {
            moves.push((0..self.actions).filter(|&action| legal[action] != 0.0));
        }
        let targets = samples.policy.iter().zip(&samples.legal).filter(|&(_, &legal)| legal != 0.0);
        let policy: Vec<_> = targets.map(|(&target, _)| target).collect();
        let regression = |node: Option<_>, targets: &[f32], weight: f64| {
            node.map(|node| Regression { node, targets: context.upload(targets), weight: weight as f32 })
        };
        let graph = &self.flat.layout.graph;
        let ownership = regression(graph.ownership, &samples.ownership, config.ownership_weight);
        let score = regression(graph.score, &samples.score, config.score_weight);
        Targets {
            auxiliary: ownership.into_iter().chain(score).collect(),
            legal: moves.upload(context),
            policy: context.upload(&policy),
            wdl: context.upload(&samples.wdl),
            actions: self.actions,
        }
    }

    fn update(&self, group: &Group, place: &Range<usize>, step: Step<'_>) {
        let context = self.gpu.context();
        let part = |buffer: &Buffer| buffer.part(place.clone());
        let weights = Trained { live: part(&self.live), ema: part(&self.ema) };
        let gradients = part(&self.gradients);
        let [momenta, squares] = self.memory.each_ref().map(part);
        let descent = |scale: f64| Descent {
            keep: group.rule.keep(step) as f32,
            rate: (group.rule.rate(step) * scale) as f32,
            ema_weight: step.ema_weight() as f32,
        };
        match group.rule {
            Rule::Track => context.descend(&weights, descent(1.0), &gradients),
            Rule::Adam | Rule::AdamW { .. } => {
                context.adam(&weights, descent(1.0), &gradients, [&momenta, &squares], adam_step(group.rule, step));
            }
            Rule::Muon { rows, columns } => {
                let muon = MuonStep {
                    momentum: rule::MUON_MOMENTUM as f32,
                    shape: self.flat.layout.shape(group.members[0]),
                    stride: place.len() / group.members.len(),
                    epsilon: rule::MUON_EPSILON as f32,
                    iterations: rule::MUON_ITERATIONS,
                    coefficients: rule::MUON_COEFFICIENTS.map(|factor| factor as f32),
                };
                context.muon(&weights, descent(rule::muon_scale(rows, columns)), &gradients, &momenta, &muon);
            }
        }
    }
}

impl State for OnGpu {
    fn step(&mut self, samples: &Samples, objective: Objective<'_>, step: Step<'_>) -> Result<()> {
        self.pass(samples, objective, &self.losses)?;
        self.flat.groups.iter().for_each(|(group, place)| self.update(group, place, step));
        Ok(())
    }

    fn gradients(&self, samples: &Samples, objective: Objective<'_>) -> Result<Weights> {
        self.pass(samples, objective, &no_losses(&self.gpu))?;
        let [gradients] = self.gpu.context().download([&self.gradients])?;
        Ok(self.flat.split(&gradients))
    }

    fn read_back(&mut self) -> Result<ReadBack> {
        let [ema, losses] = self.gpu.context().download([&self.ema, &self.losses])?;
        self.losses = no_losses(&self.gpu);
        Ok(ReadBack { ema: self.flat.split(&ema), losses: [losses[0], losses[1]] })
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let [momenta, squares] = &self.memory;
        let contents = self.gpu.context().download([&self.live, momenta, squares])?;
        let [live, memory @ ..] = contents.map(|numbers| self.flat.split(&numbers));
        Ok(Snapshot { live, memory })
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let upload = |weights| self.gpu.context().upload(&self.flat.join(weights));
        self.memory = snapshot.memory.each_ref().map(upload);
        self.live = upload(&snapshot.live);
    }
}

impl Flat {
    fn new(layout: Layout, groups: Vec<Group>) -> Self {
        let mut flat = Self { starts: vec![0; layout.graph.parameters.len()], groups: Vec::new(), len: 0, layout };
        for group in groups {
            let start = flat.len;
            for &id in &group.members {
                flat.starts[id] = flat.len;
                flat.len += flat.layout.len(id).next_multiple_of(ALIGNMENT);
            }
            flat.groups.push((group, start..flat.len));
        }
        flat
    }

    /// The place of each parameter.
    fn places(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.iter().enumerate().map(|(id, &start)| start..start + self.layout.len(id))
    }

    fn parts(&self, buffer: &Buffer) -> Vec<Buffer> {
        self.places().map(|place| buffer.part(place)).collect()
    }

    fn join(&self, weights: &Weights) -> Vec<f32> {
        let mut numbers = vec![0.0; self.len];
        for (id, place) in self.places().enumerate() {
            numbers[place].copy_from_slice(&self.layout.pad(id, &weights[id]));
        }
        numbers
    }

    fn split(&self, numbers: &[f32]) -> Weights {
        self.places().enumerate().map(|(id, place)| self.layout.unpad(id, &numbers[place])).collect()
    }
}

fn no_losses(gpu: &Gpu) -> Buffer {
    gpu.context().upload(&[0.0_f32; LANES])
}

fn loss_weights(objective: Objective<'_>) -> LossWeights {
    let if_value_loss_is = |loss| if objective.config.value_loss == loss { objective.value_weight as f32 } else { 0.0 };
    LossWeights {
        policy: objective.policy_weight,
        spread: objective.policy_weight * objective.config.spread_weight as f32,
        value: if_value_loss_is(ValueLoss::CrossEntropy),
        rmse: if_value_loss_is(ValueLoss::Rmse),
        root_epsilon: ROOT_EPSILON,
    }
}

fn adam_step(rule: Rule, step: Step<'_>) -> AdamStep {
    let config = step.config;
    AdamStep {
        l2: if rule == Rule::Adam { config.weight_decay as f32 } else { 0.0 },
        mean_weight: (1.0 - config.adam_beta1) as f32,
        square_weight: (1.0 - config.adam_beta2) as f32,
        mean_correction: step.warmth(config.adam_beta1).recip() as f32,
        square_correction: step.warmth(config.adam_beta2).recip() as f32,
        epsilon: config.adam_epsilon as f32,
    }
}
