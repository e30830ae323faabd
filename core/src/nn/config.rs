//! The shape of a network, as its user describes it.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};
use crate::game::{Colours, Encoding, MAX_HISTORY, Shape};

/// The `[network]` section: a residual tower with a policy head and a value head.
///
/// Model files hold it too, so the default of a new key must describe the networks that were saved without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkConfig {
    pub tower: Tower,
    /// Residual blocks, of two layers each.
    pub blocks: usize,
    /// Channels of the first layer, and of the tower unless they double. Multiples of 16 suit the CPU kernels best.
    pub channels: usize,
    /// The height and width of the first layer's kernels.
    pub first_kernel: usize,
    /// A block is a nested bottleneck: two plain blocks of half the channels, between two 1×1 convolutions.
    pub bottleneck: bool,
    /// Every so-manyth block adds to each cell what a dense layer makes of the whole board. With 0 none does.
    pub global_pooling_every: usize,
    /// Channels of a 1×1 layer before the policy. With 0 there is none.
    pub policy_channels: usize,
    /// Channels of a 1×1 layer before the value head's pooling. With 0 there is none.
    pub value_channels: usize,
    /// Hidden units in the value head.
    pub value_units: usize,
    /// The channels double in the first block, and again after every so many. With 0 they never do.
    pub double_every: usize,
    /// Halve the board by 2×2 max pooling, after the first layer and again after the tower.
    pub pooling: bool,
    pub heads: Heads,
    pub colours: Colours,
    /// The latest moves that the input shows.
    pub history: usize,
    /// The planes of the game's hints that the input has: none, or all.
    pub hints: usize,
    /// An auxiliary head learns who will hold each cell at the end.
    pub ownership: bool,
    /// Another learns the mover's lead at the end.
    pub score: bool,
    /// The ownership adds up to the expected lead, from which the value follows, in a game with a komi.
    pub lead: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tower {
    /// 3×3 convolutions, for an input that is a picture of a board.
    Convolutional,
    /// Dense layers with `channels` units, for an input that is a list of numbers.
    Dense,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Heads {
    /// A cell's logits come from that cell and the value from global pooling, so the weights suit any size of board.
    Convolutional,
    /// Both heads read every number of the tower's output.
    Dense,
}

impl Default for NetworkConfig {
    fn default() -> Self {
        Self {
            tower: Tower::Convolutional,
            blocks: 4,
            channels: 32,
            first_kernel: 5,
            bottleneck: false,
            global_pooling_every: 0,
            policy_channels: 0,
            value_channels: 0,
            value_units: 32,
            double_every: 0,
            pooling: false,
            heads: Heads::Convolutional,
            colours: Colours::Relative,
            history: 0,
            hints: 0,
            ownership: false,
            score: false,
            lead: false,
        }
    }
}

impl NetworkConfig {
    pub const MAX_BLOCKS: usize = 64;
    pub const MAX_CHANNELS: usize = 512;

    pub fn check(&self) -> Result<(), BadValue> {
        in_range("network.blocks", self.blocks, 0..=Self::MAX_BLOCKS)?;
        in_range("network.channels", self.channels, 1..=Self::MAX_CHANNELS)?;
        in_range("network.first_kernel", self.first_kernel, 1..=11)?;
        in_range("network.value_units", self.value_units, 1..=1024)?;
        in_range("network.policy_channels", self.policy_channels, 0..=Self::MAX_CHANNELS)?;
        in_range("network.value_channels", self.value_channels, 0..=Self::MAX_CHANNELS)?;
        in_range("network.history", self.history, 0..=MAX_HISTORY)?;
        in_range("network.hints", self.hints, 0..=Self::MAX_CHANNELS)?;
        if (0..self.blocks).any(|block| self.channels_of(block) > Self::MAX_CHANNELS) {
            let problem = format!("leads to more than {} channels", Self::MAX_CHANNELS);
            return Err(BadValue::new("network.double_every", problem));
        }
        if self.tower == Tower::Dense && (self.heads != Heads::Dense || self.ownership) {
            let problem =
                "is dense and keeps no cells, so it needs `network.heads` = \"dense\" and no `network.ownership`";
            return Err(BadValue::new("network.tower", problem));
        }
        if self.pooling && self.heads != Heads::Dense {
            return Err(BadValue::new("network.pooling", "shrinks the board, so it needs `network.heads` = \"dense\""));
        }
        if self.pooling && self.ownership {
            return Err(BadValue::new("network.pooling", "shrinks the board, which `network.ownership` needs whole"));
        }
        Ok(())
    }

    pub fn encoding(&self, game: Shape) -> Encoding {
        Encoding::new(game, self.colours, self.history).with_hints(self.hints)
    }

    /// Whether play computes the expected lead.
    pub fn has_lead(&self) -> bool {
        self.lead && self.ownership
    }

    /// Whether a network of this shape can [become](super::Model::grown) one of the `other` and still compute the same.
    /// Only a new `lead` changes what it computes, until it has been trained.
    pub fn can_grow_into(&self, other: &Self) -> bool {
        let Self { blocks, channels, global_pooling_every, ownership, score, lead, colours, hints, history, .. } =
            *other;
        let keeps_pooling = [0, global_pooling_every].contains(&self.global_pooling_every);
        let is_no_larger = self.blocks <= blocks && self.channels <= channels;
        let is_alike = *other
            == Self {
                blocks,
                channels,
                global_pooling_every,
                ownership,
                score,
                lead,
                colours,
                hints,
                history,
                ..self.clone()
            };
        let has_same_input = (self.colours, self.hints, self.history) == (colours, hints, history);
        // Further planes can only follow all that the network has read so far.
        let adds_side = self.colours == Colours::Relative && colours != Colours::Absolute;
        let keeps_order = (self.hints, self.history) == (hints, history) || (self.hints, self.history) == (0, 0);
        let keeps_input = has_same_input || (adds_side && keeps_order);
        self == other || (self.can_grow() && keeps_pooling && keeps_input && is_no_larger && is_alike)
    }

    /// This shape, with as much of the size, the input and the heads of a `wanted` one as it can grow into.
    #[doc(hidden)]
    pub fn grown_towards(&self, wanted: &Self) -> Self {
        let needs_side = self.colours == Colours::Relative && wanted.colours != Colours::Relative;
        let grown = Self {
            blocks: self.blocks.max(wanted.blocks),
            channels: self.channels.max(wanted.channels),
            colours: if needs_side { Colours::Sided } else { self.colours },
            ownership: self.ownership || wanted.ownership,
            score: self.score || wanted.score,
            ..self.clone()
        };
        if self.can_grow_into(&grown) { grown } else { self.clone() }
    }

    #[doc(hidden)]
    pub fn can_grow(&self) -> bool {
        self.heads == Heads::Convolutional && self.double_every == 0
    }

    pub(super) fn pools_in(&self, block: usize) -> bool {
        self.tower == Tower::Convolutional && (block + 1).is_multiple_of(self.global_pooling_every)
    }

    pub(super) fn channels_of(&self, block: usize) -> usize {
        self.channels << block.checked_div(self.double_every).map_or(0, |doublings| doublings + 1)
    }
}
