//! A batch's way forwards through the network and the loss, and backwards through Burn's autodiff.

use burn::tensor::Tensor;

use super::loss::{Loss, LossFunction};
use super::minibatch::Part;
use crate::Result;
use crate::config::TrainConfig;
use crate::nn::flat::FlatNetwork;
use crate::nn::forward::forward;
use crate::nn::operations::{Kernels, Recorder, Recording};
use crate::threads::in_parallel;

/// Everything that a pass depends on, apart from the numbers of the weights and of the samples.
pub struct BatchPass<'a> {
    pub kernels: &'a dyn Kernels,
    pub network: &'a FlatNetwork,
    pub loss: LossFunction,
    pub config: &'a TrainConfig,
}

/// What one part of a batch yields.
pub struct PartOutput {
    /// The flat gradient of the sum of its samples' losses, times the loss scale.
    pub gradient: Tensor<1>,
    /// Each sample's log-likelihood under the policy, and under the value.
    pub log_likelihoods: [Tensor<1>; 2],
}

/// The recording of the latest pass, which spares the host most of a step's launches for as long as it fits.
#[derive(Default)]
pub struct PassCache(Option<Recorded>);

struct Recorded {
    config: TrainConfig,
    samples: usize,
    /// `None` if the device has refused to record.
    recording: Option<Box<dyn Recording>>,
}

impl BatchPass<'_> {
    /// The outputs hold only until the next pass with this `cache`, which must not have seen another network.
    pub fn run(&self, weights: &Tensor<1>, parts: &[Part], cache: &mut PassCache) -> Result<Vec<PartOutput>> {
        if let (Some(recorder), [part]) = (self.kernels.recorder(), parts)
            && let Some(recording) = self.recording(recorder, weights, part, cache)
        {
            let outputs = recording.replay(&inputs(weights, part))?;
            let [gradient, of_policy, of_value] = outputs.try_into().expect("these have been recorded");
            return Ok(vec![PartOutput { gradient, log_likelihoods: [of_policy, of_value] }]);
        }
        Ok(self.launch(weights, parts))
    }

    fn launch(&self, weights: &Tensor<1>, parts: &[Part]) -> Vec<PartOutput> {
        let layers = self.kernels.layers(self.network, weights);
        in_parallel(parts.iter().collect(), |part: &Part| {
            let leaf = weights.clone().autodiff().require_grad();
            let outputs = forward(self.network.graph(), &*layers.on_tape(leaf.clone()), part.planes.clone());
            let Loss { total, log_likelihoods } = (self.loss)(self.config, &outputs, part);
            let mut gradients = (total * self.kernels.loss_scale()).backward();
            PartOutput {
                gradient: leaf.grad_remove(&mut gradients).expect("the weights affect the loss"),
                log_likelihoods: log_likelihoods.map(|rows| rows.without_autodiff().flatten(0, 1)),
            }
        })
    }

    fn recording<'c>(
        &self,
        recorder: &dyn Recorder,
        weights: &Tensor<1>,
        part: &Part,
        PassCache(cache): &'c mut PassCache,
    ) -> Option<&'c dyn Recording> {
        cache.take_if(|recorded| recorded.config != *self.config || recorded.samples != part.len());
        let record = || {
            let weights = weights.zeros_like();
            let part = part.zeros_like();
            let work = || {
                let outputs = self.launch(&weights, std::slice::from_ref(&part)).into_iter();
                outputs.flat_map(|output| [output.gradient].into_iter().chain(output.log_likelihoods)).collect()
            };
            let recording = recorder.record(inputs(&weights, &part), &work);
            Recorded { config: self.config.clone(), samples: part.len(), recording }
        };
        cache.get_or_insert_with(record).recording.as_deref()
    }
}

impl PassCache {
    #[cfg(all(test, feature = "gpu"))]
    pub fn has_recording(&self) -> bool {
        self.0.as_ref().is_some_and(|recorded| recorded.recording.is_some())
    }
}

/// All that a pass reads, as flat views.
fn inputs(weights: &Tensor<1>, part: &Part) -> Vec<Tensor<1>> {
    [weights.clone()].into_iter().chain(part.flat_tensors()).collect()
}
