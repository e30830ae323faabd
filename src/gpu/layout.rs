//! Where a graph's numbers lie on the device, whose kernels read channels in whole vectors. All padding is zero.

use super::kernels::{Board, Convolution, LANES};
use crate::Error;
use crate::nn::graph::{Conv, Graph, Node, NodeId, Op, ParameterId};

/// The most cubes along one axis of a launch.
const MAX_CUBES: usize = 65_535;

/// The most cells in one launch, each of whose cubes handles at least 128.
const MAX_CELLS: usize = 128 * MAX_CUBES;

pub struct Layout {
    pub graph: Graph,
    /// The padded output of each node.
    pub boards: Vec<Board>,
    /// Each parameter as a matrix with a column for each output channel.
    matrices: Vec<Matrix>,
}

#[derive(Clone, Default)]
struct Matrix {
    /// The row on the device of each of the parameter's own.
    places: Vec<usize>,
    columns: usize,
    /// The rows and columns on the device.
    padded: [usize; 2],
}

impl Layout {
    pub fn new(graph: &Graph) -> Self {
        let mut boards = Vec::<Board>::new();
        // For each node, where each of its own channels lies among the padded ones.
        let mut channels = Vec::<Vec<usize>>::new();
        let mut matrices = vec![Matrix::default(); graph.parameters.len()];
        for node in &graph.nodes {
            let repeat = |source: NodeId, times: usize| {
                let width = boards[source].channels;
                (repeated(&channels[source], width, times), width * times)
            };
            if let Op::Conv(conv) = &node.op {
                let (places, rows) = repeat(conv.input, conv.size * conv.size);
                let vector = Matrix { places: vec![0], columns: node.channels, padded: [1, padded(node)] };
                matrices[conv.weights] = Matrix { places, columns: node.channels, padded: [rows, padded(node)] };
                let of_norm = conv.norm.into_iter().flat_map(|norm| [norm.scale, norm.mean, norm.variance]);
                of_norm.chain([conv.bias]).for_each(|id| matrices[id] = vector.clone());
            }
            let (places, width) = match node.op {
                Op::Input | Op::Conv(_) | Op::Orient { .. } => ((0..node.channels).collect(), padded(node)),
                Op::MaxPool(source) | Op::AddBias { image: source, .. } => repeat(source, 1),
                Op::Pool(source) => repeat(source, 2),
                Op::Flatten(source) => repeat(source, boards[source].cells()),
                #[allow(unreachable_patterns, reason = "a new operation can be tried on the CPU first")]
                _ => no_kernel(node),
            };
            channels.push(places);
            boards.push(Board { height: node.height, width: node.width, channels: width });
        }
        Self { graph: graph.clone(), boards, matrices }
    }

    /// The convolution of a `node`.
    pub fn convolution(&self, node: NodeId, conv: &Conv) -> Convolution {
        let Board { height, width, channels: outputs } = self.boards[node];
        let inputs = self.boards[conv.input].channels;
        Convolution { height, width, size: conv.size, padding: conv.padding(), inputs, outputs }
    }

    /// The most positions that can pass together, if no buffer may hold more than `max_len` numbers.
    pub fn max_positions(&self, max_len: usize) -> usize {
        let limits = self.boards.iter().map(|board| (max_len / board.len()).min(MAX_CELLS / board.cells()));
        limits.fold(MAX_CUBES, usize::min)
    }

    /// The rows and columns of a parameter on the device.
    pub fn shape(&self, id: ParameterId) -> [usize; 2] {
        self.matrices[id].padded
    }

    pub fn len(&self, id: ParameterId) -> usize {
        self.shape(id).iter().product()
    }

    /// A parameter's `numbers` as the device holds them.
    pub fn pad(&self, id: ParameterId, numbers: &[f32]) -> Vec<f32> {
        let Matrix { places, columns, padded: [_, width] } = &self.matrices[id];
        let mut padded = vec![0.0; self.len(id)];
        for (row, place) in numbers.chunks_exact(*columns).zip(places) {
            padded[place * width..][..*columns].copy_from_slice(row);
        }
        padded
    }

    /// The reverse of [`Self::pad`].
    pub fn unpad(&self, id: ParameterId, padded: &[f32]) -> Vec<f32> {
        let Matrix { places, columns, padded: [_, width] } = &self.matrices[id];
        places.iter().flat_map(|place| &padded[place * width..][..*columns]).copied().collect()
    }
}

/// The check at the start reports this.
pub fn no_kernel(node: &Node) -> ! {
    Error::failure(format!("the GPU has no kernel for {:?}; use --device cpu", node.op)).raise()
}

fn padded(node: &Node) -> usize {
    node.channels.next_multiple_of(LANES)
}

/// The `places` in each of so many rows of a `width`, laid end to end.
fn repeated(places: &[usize], width: usize, times: usize) -> Vec<usize> {
    (0..times).flat_map(|time| places.iter().map(move |place| time * width + place)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::testing::models;

    #[test]
    fn padding_adds_only_zeros_and_can_be_taken_away() {
        for model in models() {
            let layout = Layout::new(model.graph());
            for (id, numbers) in model.weights().iter().enumerate() {
                let padded = layout.pad(id, numbers);
                assert!(padded.len().is_multiple_of(LANES));
                assert!(padded.iter().filter(|&&number| number != 0.0).eq(numbers));
                assert_eq!(&layout.unpad(id, &padded), numbers);
            }
        }
    }
}
