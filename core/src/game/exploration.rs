//! How a player searches unless it is told.

/// Tuned by matches between a model and itself. A policy that has learned from short searches is too sure of itself to
/// guide a long one, so every temperature is above 1.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Exploration {
    pub cpuct: f64,
    pub policy_temperature: f64,
    pub radius: usize,
    pub score_weight: f64,
    /// Whether it gives up a game that is lost on points.
    pub resigns: bool,
}

impl Exploration {
    pub const USUAL: Self = Self { cpuct: 1.2, policy_temperature: 1.5, radius: 0, score_weight: 0.0, resigns: false };

    /// Trusts the values more, and the policy less.
    pub const BY_VALUE: Self = Self { cpuct: 0.7, policy_temperature: 2.0, ..Self::USUAL };
}
