//! Widening and deepening a network so that it still computes the same, in the spirit of Net2Net (Chen et al. 2016).
//!
//! New channels get random weights, but no old channel reads them yet. A new block adds nothing to its input yet.

use super::graph::{Conv, Graph, Op};
use super::{Model, NetworkConfig, Weights};

#[doc(hidden)]
impl Model {
    /// A network of another shape that computes what this one does, unless this one
    /// [cannot grow](NetworkConfig::can_grow_into) into that shape.
    pub fn grown(&self, config: &NetworkConfig, seed: u64) -> Option<Self> {
        if !self.config().can_grow_into(config) {
            return None;
        }
        let fresh = Self::random(self.rules(), config, seed);
        let mut weights = fresh.weights().clone();
        for conv in convolutions(fresh.graph()) {
            let name = &fresh.graph().parameters[conv.weights].name;
            match convolutions(self.graph()).find(|old| self.graph().parameters[old.weights].name == *name) {
                Some(old) => self.copy_layer(old, fresh.graph(), conv, &mut weights),
                None => silence(conv, &mut weights),
            }
        }
        let mut grown = fresh.with_weights(weights);
        grown.origin = self.origin.clone();
        Some(grown)
    }

    /// Copies an `old` layer into the first outputs of the `new` one of another `graph`.
    fn copy_layer(&self, old: &Conv, graph: &Graph, new: &Conv, weights: &mut Weights) {
        let vectors = |conv: &Conv| conv.norm.into_iter().flat_map(|norm| [norm.scale, norm.mean, norm.variance]);
        for (from, to) in vectors(old).zip(vectors(new)).chain([(old.bias, new.bias)]) {
            let numbers = &self.weights()[from];
            weights[to][..numbers.len()].copy_from_slice(numbers);
        }

        // The rows come in runs of channels: one run for each tap, or the means and the maxima of pooling.
        let runs = if matches!(graph.nodes[new.input].op, Op::Pool(_)) { 2 } else { new.size * new.size };
        let old_outputs = self.weights()[old.bias].len();
        let new_outputs = weights[new.bias].len();
        let from = &self.weights()[old.weights];
        let to = &mut weights[new.weights];
        let new_run = to.len() / runs;
        for (from, to) in from.chunks_exact(from.len() / runs).zip(to.chunks_exact_mut(new_run)) {
            to.chunks_exact_mut(new_outputs).for_each(|row| row[..old_outputs].fill(0.0));
            for (from, to) in from.chunks_exact(old_outputs).zip(to.chunks_exact_mut(new_outputs)) {
                to[..old_outputs].copy_from_slice(from);
            }
        }
    }
}

/// Makes a new layer change nothing, if it is one that adds to what the network has computed before.
fn silence(conv: &Conv, weights: &mut Weights) {
    match (conv.norm, conv.skip) {
        (Some(norm), Some(_)) => weights[norm.scale].fill(0.0),
        (Some(_), None) => {}
        (None, _) => weights[conv.weights].fill(0.0),
    }
}

fn convolutions(graph: &Graph) -> impl Iterator<Item = &Conv> {
    graph.nodes.iter().filter_map(|node| if let Op::Conv(conv) = &node.op { Some(conv) } else { None })
}
