//! Training on the CPU: Burn's autodiff over the tuned kernels.

mod loss;
mod optimiser;

use std::ops::Range;

use burn::tensor::{Device, Tensor};

use self::loss::Loss;
use self::optimiser::{blend, update};
use super::config::Optimiser;
use super::rule::{Group, Rule, Step};
use super::state::{Objective, ReadBack, Snapshot, State};
use crate::Result;
use crate::nn::forward::{Forward, download, upload};
use crate::nn::graph::{Graph, ParameterId};
use crate::nn::{Kernels, Model, Weights};
use crate::replay::Samples;

pub struct OnCpu {
    kernels: Kernels,
    graph: Graph,
    groups: Vec<FlatGroup>,
    losses: Tensor<1>,
}

struct FlatGroup {
    rule: Rule,
    /// Each member with its place in the tensors.
    members: Vec<(ParameterId, Range<usize>)>,
    live: Tensor<1>,
    ema: Tensor<1>,
    memory: Vec<Tensor<1>>,
}

impl OnCpu {
    pub fn new(kernels: Kernels, model: &Model, optimiser: Optimiser) -> Self {
        let groups = Group::all(model.graph(), optimiser).iter().map(|group| FlatGroup::new(group, model)).collect();
        Self { kernels, graph: model.graph().clone(), groups, losses: no_losses() }
    }

    /// The [gradients](State::gradients), and the two cross-entropies.
    fn pass(&self, samples: &Samples, objective: Objective<'_>) -> (Vec<Tensor<1>>, Tensor<1>) {
        let mut parameters: Vec<_> = self.groups.iter().flat_map(FlatGroup::live_members).collect();
        parameters.sort_by_key(|&(id, _)| id);
        let parameters: Vec<_> = parameters.into_iter().map(|(_, values)| values.autodiff().require_grad()).collect();

        let outputs =
            Forward { graph: &self.graph, parameters: &parameters, layers: &self.kernels }.run(&samples.planes);
        let loss = Loss::new(objective.config, &outputs, samples);
        let main = loss.policy * objective.policy_weight + loss.value * objective.value_weight;
        let mut tape = loss.auxiliary.into_iter().fold(main, |sum, term| sum + term).backward();

        let mut gradients: Vec<_> = parameters.iter().map(|parameter| parameter.grad_remove(&mut tape)).collect();
        for (id, measured) in outputs.statistics {
            gradients[id] = Some(measured.without_autodiff());
        }
        let gradients = gradients.into_iter().map(|gradient| gradient.expect("every parameter affects the loss"));
        (gradients.collect(), Tensor::cat(loss.reported.map(Tensor::without_autodiff).into(), 0))
    }

    /// Each parameter's part of the tensor that its group has `chosen`, or zeros if it has none.
    fn read(&self, chosen: impl Fn(&FlatGroup) -> Option<&Tensor<1>>) -> Result<Weights> {
        let mut weights: Weights = self.graph.parameters.iter().map(|parameter| vec![0.0; parameter.len()]).collect();
        for group in &self.groups {
            let Some(tensor) = chosen(group) else { continue };
            let numbers = download(tensor.clone())?;
            group.members.iter().for_each(|(id, place)| weights[*id].copy_from_slice(&numbers[place.clone()]));
        }
        Ok(weights)
    }
}

impl State for OnCpu {
    fn step(&mut self, samples: &Samples, objective: Objective<'_>, step: Step<'_>) -> Result<()> {
        let (gradients, losses) = self.pass(samples, objective);
        for group in &mut self.groups {
            let gradient = Tensor::cat(group.members.iter().map(|(id, _)| gradients[*id].clone()).collect(), 0);
            group.live = update(group.rule, group.live.clone(), gradient, &mut group.memory, step);
            group.ema = blend(group.ema.clone(), group.live.clone(), step.ema_weight());
        }
        self.losses = self.losses.clone() + losses;
        Ok(())
    }

    fn gradients(&self, samples: &Samples, objective: Objective<'_>) -> Result<Weights> {
        let (gradients, _) = self.pass(samples, objective);
        gradients.into_iter().map(download).collect()
    }

    fn read_back(&mut self) -> Result<ReadBack> {
        let losses = download(std::mem::replace(&mut self.losses, no_losses()))?;
        Ok(ReadBack { ema: self.read(|group| Some(&group.ema))?, losses: [losses[0], losses[1]] })
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let memory = |index: usize| self.read(|group| group.memory.get(index));
        Ok(Snapshot { live: self.read(|group| Some(&group.live))?, memory: [memory(0)?, memory(1)?] })
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        for FlatGroup { members, live, memory, .. } in &mut self.groups {
            *live = flatten(members, &snapshot.live);
            memory.iter_mut().zip(&snapshot.memory).for_each(|(tensor, weights)| *tensor = flatten(members, weights));
        }
    }
}

impl FlatGroup {
    fn new(group: &Group, model: &Model) -> Self {
        let mut members = Vec::new();
        let mut end = 0;
        for &id in &group.members {
            let start = end;
            end += model.weights()[id].len();
            members.push((id, start..end));
        }
        let live = flatten(&members, model.weights());
        let memory = group.rule.memory().iter().map(|_| live.zeros_like()).collect();
        Self { rule: group.rule, members, ema: live.clone(), live, memory }
    }

    fn live_members(&self) -> impl Iterator<Item = (ParameterId, Tensor<1>)> {
        self.members.iter().map(|(id, place)| (*id, self.live.clone().slice(place.clone())))
    }
}

fn flatten(members: &[(ParameterId, Range<usize>)], weights: &Weights) -> Tensor<1> {
    let numbers: Vec<_> = members.iter().flat_map(|(id, _)| &weights[*id]).copied().collect();
    upload(&numbers, &Device::flex())
}

fn no_losses() -> Tensor<1> {
    upload(&[0.0; 2], &Device::flex())
}
