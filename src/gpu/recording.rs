//! Launches that are recorded once and replayed, for a fraction of the host's time.

use burn::backend::wgpu::CubeTensor;
use burn::tensor::Tensor;
use cubecl::client::Graph;

use super::context::{Context, explain, primitive};
use super::launches;
use crate::Result;
use crate::error::catch_panic;
use crate::nn::operations::{Recorder, Recording};

struct GpuRecording {
    context: Context,
    graph: Graph,
    launches: u64,
    placeholders: Vec<CubeTensor>,
    outputs: Vec<Tensor<1>>,
}

impl Recorder for Context {
    fn record(
        &self,
        placeholders: Vec<Tensor<1>>,
        work: &(dyn Fn() -> Vec<Tensor<1>> + Sync),
    ) -> Option<Box<dyn Recording>> {
        let capture = || {
            self.client.graph_prepare().ok()?;
            // A capture can neither compile nor allocate, so a first run does both.
            drop(work());
            self.client.start_capture().ok()?;
            Some(launches::count(work))
        };
        // Any launch of another thread would be recorded too. A capture must be stopped even if it has failed.
        let capture_alone = || (catch_panic(|| Ok(capture())), self.client.stop_capture());
        let (Ok(Some((outputs, launches))), Ok(graph)) = self.client.exclusive(capture_alone).ok()? else {
            return None;
        };
        let placeholders = placeholders.iter().map(primitive).collect();
        Some(Box::new(GpuRecording { context: self.clone(), graph, launches: launches.all, placeholders, outputs }))
    }
}

impl Recording for GpuRecording {
    fn replay(&self, inputs: &[Tensor<1>]) -> Result<Vec<Tensor<1>>> {
        for (input, placeholder) in inputs.iter().zip(&self.placeholders) {
            self.context.copy(&primitive(input), placeholder);
        }
        launches::note_replayed(self.launches);
        // SAFETY: the graph guards the memory that it has touched, and its inputs and outputs are held here besides.
        // All work goes through one stream, so nothing else runs during a replay.
        unsafe { self.graph.replay() }.map_err(|error| explain(&error))?;
        Ok(self.outputs.clone())
    }
}
