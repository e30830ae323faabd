//! A convolution over channels-last images, by whichever method suits its shape.

use std::cell::RefCell;

#[cfg(target_arch = "x86_64")]
use super::amx::{Tiled, WeightGradient};
use super::direct::Direct;
#[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
use super::quantised::Quantised;
use super::simd::{Buffer, Isa};
use super::winograd::Winograd;
use crate::nn::Precision;

/// The sizes of a convolution whose output is as high and wide as its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConvShape {
    pub height: usize,
    pub width: usize,
    /// The kernel's height and width.
    pub size: usize,
    /// Rows of zeros above the image, and columns to its left.
    pub padding: usize,
    pub inputs: usize,
    pub outputs: usize,
}

impl ConvShape {
    pub fn input_len(self) -> usize {
        self.height * self.width * self.inputs
    }

    pub fn output_len(self) -> usize {
        self.height * self.width * self.outputs
    }

    pub fn weights_len(self) -> usize {
        self.size * self.size * self.inputs * self.outputs
    }

    /// Copies an image into the middle of a zeroed one that is `padded_width` cells wide.
    #[inline(always)]
    pub(super) fn pad(self, image: &[f32], padded: &mut [f32], padded_width: usize) {
        for (y, row) in image.chunks_exact(self.width * self.inputs).enumerate() {
            padded[((y + self.padding) * padded_width + self.padding) * self.inputs..][..row.len()]
                .copy_from_slice(row);
        }
    }

    /// The convolution that takes the gradient of this one's output to the gradient of its input.
    pub fn adjoint(self) -> Self {
        Self { padding: self.size - 1 - self.padding, inputs: self.outputs, outputs: self.inputs, ..self }
    }

    /// The weights of the adjoint: turned half round, with inputs and outputs exchanged.
    fn adjoint_weights(self, weights: &[f32]) -> Vec<f32> {
        let mut adjoint = Vec::with_capacity(weights.len());
        for tap in weights.chunks_exact(self.inputs * self.outputs).rev() {
            for output in 0..self.outputs {
                adjoint.extend(tap.chunks_exact(self.outputs).map(|row| row[output]));
            }
        }
        adjoint
    }

    /// With few channels the transforms cost more than the multiplications that they save.
    fn suits_winograd(self) -> bool {
        self.size == 3 && self.inputs.min(self.outputs) >= 8
    }
}

/// What is done to a convolution's sums before they are stored.
#[derive(Clone, Copy, Default)]
pub struct Finish<'a> {
    pub bias: Option<&'a [f32]>,
    /// Images to add, shaped like the output.
    pub skip: Option<&'a [f32]>,
    pub relu: bool,
}

impl Finish<'_> {
    /// This epilogue for the part of the output that starts at `offset`.
    pub(super) fn starting_at(self, offset: usize) -> Self {
        Self { skip: self.skip.map(|skip| &skip[offset..]), ..self }
    }
}

/// The least result of a layer: taking the maximum with it is the ReLU, or nothing, without a branch.
pub(super) fn floor(relu: bool) -> f32 {
    if relu { 0.0 } else { f32::NEG_INFINITY }
}

/// Working memory, which each thread allocates once.
#[derive(Default)]
pub(super) struct Scratch {
    pub padded: Buffer,
    pub planes: Buffer,
    pub spread: Buffer,
    pub sums: Buffer,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// A convolution with its weights prepared. Weights are `[y, x, input, output]`, images `[image, y, x, channel]`.
pub enum Convolution {
    Direct(Direct),
    Winograd(Winograd),
    #[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
    Quantised(Quantised),
    #[cfg(target_arch = "x86_64")]
    Tiled(Tiled),
}

impl Convolution {
    /// A convolution in `precision` if there is such a kernel for these instructions and this shape, and else in `f32`.
    pub fn new(isa: Isa, precision: Precision, shape: ConvShape, weights: &[f32]) -> Self {
        assert_eq!(weights.len(), shape.weights_len());
        let rounding = match precision {
            #[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
            Precision::Int16 => Quantised::new(isa, shape, weights).map(Self::Quantised),
            #[cfg(target_arch = "x86_64")]
            Precision::Bf16 => Tiled::new(isa, shape, weights).map(Self::Tiled),
            _ => None,
        };
        match rounding {
            Some(convolution) => convolution,
            None if shape.suits_winograd() => Self::Winograd(Winograd::new(isa, shape, weights)),
            None => Self::Direct(Direct::new(isa, shape, weights)),
        }
    }

    /// Whether it works in less than `f32`.
    pub fn rounds(&self) -> bool {
        !matches!(self, Self::Direct(_) | Self::Winograd(_))
    }

    pub fn apply(&self, input: &[f32], output: &mut [f32], finish: Finish<'_>) {
        SCRATCH.with_borrow_mut(|scratch| match self {
            Self::Direct(direct) => direct.apply(input, output, finish, scratch),
            Self::Winograd(winograd) => winograd.apply(input, output, finish, scratch),
            #[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
            Self::Quantised(quantised) => quantised.apply(input, output, finish, scratch),
            #[cfg(target_arch = "x86_64")]
            Self::Tiled(tiled) => tiled.apply(input, output, finish, scratch),
        });
    }
}

/// The backward pass of a convolution.
pub struct Backward {
    isa: Isa,
    shape: ConvShape,
    adjoint: Convolution,
    #[cfg(target_arch = "x86_64")]
    tiled: Option<WeightGradient>,
}

impl Backward {
    pub fn new(isa: Isa, precision: Precision, shape: ConvShape, weights: &[f32]) -> Self {
        Self {
            isa,
            shape,
            adjoint: Convolution::new(isa, precision, shape.adjoint(), &shape.adjoint_weights(weights)),
            #[cfg(target_arch = "x86_64")]
            tiled: (precision == Precision::Bf16).then(|| WeightGradient::new(isa, shape)).flatten(),
        }
    }

    /// Returns the gradient of the weights. If there is a place for the input's gradient, it writes that too, plus the
    /// `earlier` gradient that the input has from its other readers.
    pub fn apply(
        &self,
        input: &[f32],
        output_gradient: &[f32],
        input_gradient: Option<&mut [f32]>,
        earlier: Option<&[f32]>,
    ) -> Vec<f32> {
        let finish = Finish { skip: earlier, ..Finish::default() };
        if let Convolution::Winograd(adjoint) = &self.adjoint {
            // ⟨convolve(input), gradient⟩ = ⟨input, adjoint(gradient)⟩, so the weights' gradient can be taken from the
            // adjoint, which has to transform `output_gradient` anyway.
            let gradient = SCRATCH.with_borrow_mut(|scratch| {
                adjoint.weight_gradient(output_gradient, input, input_gradient, finish, scratch)
            });
            return self.shape.adjoint().adjoint_weights(&gradient);
        }
        if let Some(input_gradient) = input_gradient {
            self.adjoint.apply(output_gradient, input_gradient, finish);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(tiled) = &self.tiled {
            return SCRATCH.with_borrow_mut(|scratch| tiled.apply(input, output_gradient, scratch));
        }
        SCRATCH
            .with_borrow_mut(|scratch| Direct::weight_gradient(self.isa, self.shape, input, output_gradient, scratch))
    }
}
