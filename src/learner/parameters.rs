//! The numbers that training changes: the live weights, their moving average and the optimiser's state.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;

use super::optimiser::{Scaled, Update};
use super::rule::{Group, Rule};
use crate::Result;
use crate::config::Optimiser;
use crate::nn::Model;
use crate::nn::file::{self, Tensors};
use crate::nn::flat::FlatNetwork;
use crate::nn::forward::upload;
use crate::nn::graph::ParameterId;
use crate::nn::operations::Kernels;
use crate::threads::in_parallel;

/// What a checkpoint calls the live weights, beside the [names of the optimiser's state](Rule::state_names).
const LIVE: &str = "live";

pub struct Parameters {
    pub network: Arc<FlatNetwork>,
    pub live: Tensor<1>,
    pub average: Tensor<1>,
    groups: Vec<GroupState>,
}

struct GroupState {
    group: Group,
    /// Its part of a flat vector.
    place: Range<usize>,
    /// A tensor for each of its rule's state names.
    state: Vec<Tensor<1>>,
}

/// The gradient of a batch's mean loss, whose parts have yet to be added up.
pub struct Gradient {
    /// A flat vector for each part of the batch.
    pub parts: Vec<Tensor<1>>,
    /// The factor on their sum.
    pub factor: f64,
}

impl Gradient {
    /// The parts are added in order, so the result does not depend on which thread has computed which.
    pub fn slice(&self, kernels: &dyn Kernels, place: Range<usize>) -> Scaled {
        let parts = self.parts.iter().map(|part| part.clone().slice(place.clone()));
        let sum = parts.reduce(|sum, part| kernels.axpby(1.0, &sum, 1.0, &part));
        Scaled { factor: self.factor, tensor: sum.expect("a batch has a part") }
    }
}

impl Parameters {
    /// Each rule's parameters are cut into groups for the threads. How they are cut changes no result.
    pub fn new(kernels: &dyn Kernels, model: Model, optimiser: Optimiser) -> Self {
        let threads = kernels.threads();
        let groups = Group::all(model.graph(), optimiser).into_iter().flat_map(|group| group.split(threads));
        let groups: Vec<_> = groups.collect();
        let network = FlatNetwork::new(model, groups.iter().flat_map(|group| group.members.clone()));
        let live = upload(&network.flatten(network.model().weights()), &kernels.device());
        let groups = groups.into_iter().map(|group| GroupState::new(group, &network, kernels)).collect();
        Self { network: Arc::new(network), average: live.clone(), live, groups }
    }

    pub fn update(&mut self, update: &Update<'_>, gradient: &Gradient) {
        let update_group = |GroupState { group, place, state }: &mut GroupState| {
            let values = self.live.clone().slice(place.clone());
            update.apply(group.rule, &values, gradient.slice(update.kernels, place.clone()), state)
        };
        let groups = in_parallel(self.groups.iter_mut().collect(), update_group);
        self.live = Tensor::cat(groups, 0);
        self.average = update.average(&self.average, &self.live);
    }

    /// The live weights and the optimiser's state, by the names that they have in a checkpoint.
    pub fn save(&self, kernels: &dyn Kernels) -> Result<Tensors> {
        let mut names = Vec::new();
        let mut sources = Vec::new();
        for GroupState { group, place, state } in &self.groups {
            sources.push(self.live.clone().slice(place.clone()));
            sources.extend(state.iter().cloned());
            names.extend(
                prefixes(group.rule).flat_map(|prefix| group.members.iter().map(move |&id| (prefix.clone(), id))),
            );
        }
        let numbers = kernels.read(sources)()?;
        let mut rest = &numbers[..];
        let tensor = |(prefix, id): (String, ParameterId)| {
            let parameter = &self.network.graph().parameters[id];
            let numbers = rest.split_off(..parameter.len()).expect("every tensor has been read").to_vec();
            (prefix + &parameter.name, file::Tensor { shape: parameter.shape.clone(), numbers })
        };
        Ok(names.into_iter().map(tensor).collect())
    }

    /// Takes what has been [saved](Self::save) out of a checkpoint's `tensors`.
    pub fn restore(&mut self, kernels: &dyn Kernels, tensors: &mut Tensors) -> Result<()> {
        let parameters = &self.network.graph().parameters;
        let mut live = Vec::new();
        for GroupState { group, state, .. } in &mut self.groups {
            let take = |prefix: String| {
                let members = group.members.iter().map(|&id| file::take(tensors, &prefix, &parameters[id]));
                Ok(upload(&members.collect::<Result<Vec<_>>>()?.concat(), &kernels.device()))
            };
            *state = prefixes(group.rule).map(take).collect::<Result<_>>()?;
            live.push(state.remove(0));
        }
        self.live = Tensor::cat(live, 0);
        Ok(())
    }
}

impl GroupState {
    fn new(group: Group, network: &FlatNetwork, kernels: &dyn Kernels) -> Self {
        let places = group.members.iter().map(|&id| network.place(id));
        let place = places.reduce(|first, next| first.start..next.end).expect("a group has a member");
        let state = group.rule.state_names().iter().map(|_| Tensor::zeros([place.len()], &kernels.device())).collect();
        Self { group, place, state }
    }
}

/// What a checkpoint puts before a parameter's name: for its live weights, and then for each part of its rule's state.
fn prefixes(rule: Rule) -> impl Iterator<Item = String> {
    [LIVE].iter().chain(rule.state_names()).map(|name| format!("train.{name}."))
}
