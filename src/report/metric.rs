//! What is known of a metric by its key: its name for people, and the values that it can take.

use super::{Axis, CHARTS, STRENGTHS, Span};
use crate::stats::Estimate;

pub struct Metric {
    name: String,
    unit: &'static str,
    span: Span,
}

impl Metric {
    /// The `key` may be a path such as `as_first.win_rate`. One that no chart has is spelt out as words.
    pub fn new(key: &str) -> Self {
        let pointer = key.replace('.', "/");
        let mut known = CHARTS.iter().flat_map(|&(.., quantities)| quantities).chain(STRENGTHS.map(|(_, own)| own));
        let is_fraction = key.ends_with("win_rate") || key.ends_with("_share");
        match known.find(|(known, _)| *known == pointer) {
            Some((_, Axis { name, unit, span })) if key.ends_with("_loss") && span == Span::Data => {
                Self { name: name.to_owned(), unit, span: Span::FromZero }
            }
            Some((_, Axis { name, unit, span })) => Self { name: name.to_owned(), unit, span },
            None if is_fraction => Self { name: in_words(key), unit: "%", span: Span::Percent },
            None => Self { name: in_words(key), unit: "", span: Span::Data },
        }
    }

    /// An axis that fits its data closely.
    pub fn fitted_axis(&self) -> Axis<'_> {
        let span = if self.span == Span::Percent { Span::FittedPercent } else { Span::Data };
        Axis { name: &self.name, unit: self.unit, span }
    }

    /// An `estimate` of it, without the part of its interval that cannot be.
    pub fn possible_part(&self, estimate: Estimate) -> Estimate {
        let (least, most) = match self.span {
            Span::Percent | Span::FittedPercent => (0.0, 1.0),
            Span::FromZero | Span::Count => (0.0, f64::INFINITY),
            Span::Data => return estimate,
        };
        // A user's own number may only be named like one of those.
        if (least..=most).contains(&estimate.mean) { estimate.clamped(least, most) } else { estimate }
    }
}

fn in_words(key: &str) -> String {
    let words = key.replace("_per_s", " per second").replace('_', " ").replace('.', ": ");
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_is_shown_as_it_is() {
        let names = ["policy_loss", "false_draw_share", "opponents.previous.win_rate"].map(|key| Metric::new(key).name);
        assert_eq!(names, ["Policy loss", "False draw share", "Opponents: previous: win rate"]);
    }
}
