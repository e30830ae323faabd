//! The scale of an axis, with round numbers at its ticks.

/// Every ruler has this many steps, so that the ticks of a chart's two vertical axes share the grid.
pub const STEPS: f64 = 5.0;

pub struct Ruler {
    start: f64,
    step: f64,
}

impl Ruler {
    /// The finest one that covers the `values`.
    pub fn fitting(values: impl Iterator<Item = f64> + Clone) -> Self {
        let finite = values.filter(|value| value.is_finite());
        let least = finite.clone().reduce(f64::min).unwrap_or(0.0);
        Self::covering(least, finite.fold(least, f64::max))
    }

    /// The finest ruler that covers the `values` without leaving 0 to 100.
    pub fn fitting_percentages(values: impl Iterator<Item = f64> + Clone) -> Self {
        let Self { start, step } = Self::fitting(values.map(|value| value.clamp(0.0, 100.0)));
        if STEPS * step >= 100.0 {
            return Self::covering(0.0, 100.0);
        }
        Self { start: start.min(100.0 - STEPS * step), step }
    }

    pub fn covering(least: f64, greatest: f64) -> Self {
        let magnitude = if greatest > least { ((greatest - least) / STEPS).log10().floor() } else { -1.0 };
        let powers = (0..).map(|more| 10_f64.powf(magnitude + f64::from(more)));
        let steps = powers.flat_map(|power| [1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0].map(|digits| digits * power));
        let mut rulers = steps.map(|step| Self { start: (least / step).floor() * step, step });
        rulers.find(|ruler| ruler.start + STEPS * ruler.step >= greatest).expect("the steps grow without end")
    }

    /// How many steps from the start a value lies.
    pub fn place(&self, value: f64) -> f64 {
        ((value - self.start) / self.step).clamp(0.0, STEPS)
    }

    pub fn label(&self, steps: f64) -> String {
        let decimals = number(&self.step).split_once('.').map_or(0, |(_, decimals)| decimals.len());
        format!("{:.decimals$}", rounded(self.start + steps * self.step))
    }
}

pub fn number(value: &f64) -> String {
    rounded(*value).to_string()
}

fn rounded(value: f64) -> f64 {
    // Adding zero turns −0 into 0.
    (value * 1e6).round() / 1e6 + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentages_are_fitted_within_0_and_100() {
        let ends = |values: [f64; 2]| [0.0, STEPS].map(|end| Ruler::fitting_percentages(values.into_iter()).label(end));
        assert_eq!(ends([41.0, 49.0]), ["40", "50"]);
        assert_eq!(ends([71.0, 130.0]), ["60", "100"]);
        assert_eq!(ends([-20.0, 99.0]), ["0", "100"]);
    }
}
