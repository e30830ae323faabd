//! Parameters that share an update rule, laid end to end in flat tensors.

use std::ops::Range;

use burn::tensor::{Device, Tensor};

use super::config::{Optimiser, TrainConfig};
use super::optimiser::{Rule, blend};
use crate::Result;
use crate::nn::file::{self, Array, Tensors};
use crate::nn::forward::{download, upload};
use crate::nn::graph::{Parameter, ParameterId};
use crate::nn::{Model, Weights};

pub struct Group {
    rule: Rule,
    members: Vec<Member>,
    /// The weights that are being trained.
    live: Tensor<1>,
    /// Their exponential moving average.
    ema: Tensor<1>,
    memory: Vec<Tensor<1>>,
}

struct Member {
    id: ParameterId,
    parameter: Parameter,
    place: Range<usize>,
}

impl Group {
    /// The groups that together hold each of `model`'s parameters once.
    pub fn all(model: &Model, optimiser: Optimiser, device: &Device) -> Vec<Self> {
        let rules: Vec<_> = model.graph().parameters.iter().map(|parameter| Rule::of(parameter, optimiser)).collect();
        let distinct = rules.iter().enumerate().filter(|&(id, rule)| !rules[..id].contains(rule));
        distinct
            .map(|(_, &rule)| Self::new(rule, (0..rules.len()).filter(|&id| rules[id] == rule), model, device))
            .collect()
    }

    fn new(rule: Rule, ids: impl Iterator<Item = ParameterId>, model: &Model, device: &Device) -> Self {
        let (mut members, mut numbers) = (Vec::new(), Vec::new());
        for id in ids {
            let start = numbers.len();
            numbers.extend(&model.weights()[id]);
            members.push(Member { id, parameter: model.graph().parameters[id].clone(), place: start..numbers.len() });
        }
        let live = upload(&numbers, device);
        let memory = rule.memory().iter().map(|_| live.zeros_like()).collect();
        Self { rule, members, ema: live.clone(), live, memory }
    }

    /// The live weights of each member.
    pub fn members(&self) -> impl Iterator<Item = (ParameterId, Tensor<1>)> {
        self.members.iter().map(|member| (member.id, self.live.clone().slice(member.place.clone())))
    }

    /// Takes its members' gradients, or their measurements, out of `signals` and applies them.
    pub fn update(&mut self, signals: &mut [Option<Tensor<1>>], config: &TrainConfig, step: u64, spent: f64) {
        let own =
            self.members.iter().map(|member| signals[member.id].take().expect("every parameter affects the loss"));
        let signal = Tensor::cat(own.collect(), 0);
        let rate_factor = config.rate_factor(step, spent);
        self.live = self.rule.update(self.live.clone(), signal, &mut self.memory, config, step, rate_factor);
        self.ema = blend(self.ema.clone(), self.live.clone(), config.ema_weight(step));
    }

    pub fn read_ema(&self, weights: &mut Weights) -> Result<()> {
        let numbers = download(self.ema.clone())?;
        self.members.iter().for_each(|member| weights[member.id].copy_from_slice(&numbers[member.place.clone()]));
        Ok(())
    }

    pub fn save(&self, state: &mut Tensors) -> Result<()> {
        for (prefix, tensor) in self.prefixes().zip(std::iter::once(&self.live).chain(&self.memory)) {
            let numbers = download(tensor.clone())?;
            for Member { parameter, place, .. } in &self.members {
                let array = Array { shape: parameter.shape.clone(), numbers: numbers[place.clone()].to_vec() };
                state.insert(format!("{prefix}{}", parameter.name), array);
            }
        }
        Ok(())
    }

    pub fn restore(&mut self, state: &mut Tensors) -> Result<()> {
        for (prefix, tensor) in self.prefixes().zip(std::iter::once(&mut self.live).chain(&mut self.memory)) {
            let parts = self.members.iter().map(|member| file::take(state, &prefix, &member.parameter));
            *tensor = upload(&parts.collect::<Result<Vec<_>>>()?.concat(), &tensor.device());
        }
        Ok(())
    }

    /// What a checkpoint puts before a parameter's name for its live weights and for each part of the rule's memory.
    fn prefixes(&self) -> impl Iterator<Item = String> + use<> {
        ["live"].iter().chain(self.rule.memory()).map(|name| format!("train.{name}."))
    }
}
