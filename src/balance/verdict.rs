//! What a game's figures come to, in words and as JSON.

use serde_json::{Value, json};

use super::{Balance, Level, Opening};
use crate::stats::Estimate;

/// A game with at least this share of draws is called drawn.
const DRAWN: f64 = 0.9;

/// With fewer distinct games than this, a few lines of play decide the figures.
const FEW_GAMES: usize = 20;

impl Balance {
    pub fn strongest(&self) -> &Level {
        self.levels.last().expect("there is a level")
    }

    /// What each seat would get in a fair game.
    pub fn even_share(&self) -> f64 {
        (self.sides.len() as f64).recip()
    }

    pub fn verdict(&self) -> String {
        let Level { shares, draws, .. } = self.strongest();
        let is_ahead = |(_, share): &(&&str, &Estimate)| share.low.is_some_and(|low| low > self.even_share());
        let ahead: Vec<_> = self.sides.iter().zip(shares).filter(is_ahead).map(|(&side, _)| side).collect();
        match ahead.len() {
            _ if draws.mean >= DRAWN => "Drawn".to_owned(),
            0 => "No side is clearly ahead".to_owned(),
            _ => format!("Favours {}", ahead.join(" and ")),
        }
    }

    pub fn warning(&self) -> Option<String> {
        let Level { games, distinct_games, .. } = *self.strongest();
        (distinct_games < FEW_GAMES.min(games / 2)).then(|| {
            format!(
                "In {}, only {distinct_games} of the strongest players' {games} games differ, so a few lines of play \
                 decide its figures.",
                self.game
            )
        })
    }

    /// The line of `--json`, without the report's path.
    pub fn line(&self) -> Value {
        let mut line =
            json!({"game": self.game, "sides": self.sides, "verdict": self.verdict(), "networks": self.networks});
        self.strongest().add_to(&mut line);
        line["openings"] = self.openings.iter().map(Opening::fields).collect();
        let of_level = |level: &Level| {
            let mut fields = json!({});
            level.add_to(&mut fields);
            fields
        };
        line["levels"] = self.levels.iter().map(of_level).collect();
        line
    }
}

impl Level {
    fn add_to(&self, fields: &mut Value) {
        fields["simulations"] = self.simulations.into();
        fields["games"] = self.games.into();
        fields["distinct_games"] = self.distinct_games.into();
        fields["shares"] = self.shares.iter().map(|share| share.mean).collect();
        fields["shares_low"] = self.shares.iter().map(|share| share.low).collect();
        fields["shares_high"] = self.shares.iter().map(|share| share.high).collect();
        add_estimate(fields, "draws", self.draws);
        add_estimate(fields, "length", self.length);
        self.skill.into_iter().for_each(|skill| add_estimate(fields, "skill", skill));
    }
}

impl Opening {
    fn fields(&self) -> Value {
        let mut fields = json!({"moves": self.moves});
        add_estimate(&mut fields, "frequency", self.frequency);
        add_estimate(&mut fields, "first_share", self.first_share);
        fields
    }
}

fn add_estimate(fields: &mut Value, key: &str, Estimate { mean, low, high }: Estimate) {
    fields[key] = mean.into();
    fields[format!("{key}_low")] = low.into();
    fields[format!("{key}_high")] = high.into();
}
