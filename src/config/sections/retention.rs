//! What a long run deletes, if it is told to.

use serde::{Deserialize, Serialize};

use crate::error::BadValue;

/// The newest checkpoints always stay, so that a damaged one has a close predecessor.
const NEWEST: usize = 2;

/// The `[retention]` section.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetentionConfig {
    /// The most checkpoints that are kept. 0 keeps all.
    pub checkpoints: usize,
    /// Delete the shards of self-play whose games have all left the window.
    pub drop_shards: bool,
}

impl RetentionConfig {
    pub fn check(self) -> Result<(), BadValue> {
        if (1..=NEWEST).contains(&self.checkpoints) {
            let problem = format!("is {}, but must be more than {NEWEST}, or 0 to keep all", self.checkpoints);
            return Err(BadValue::new("retention.checkpoints", problem));
        }
        Ok(())
    }

    /// The checkpoints to delete among these ascending `numbers`. The first stays, and the others are thinned
    /// where they lie closest, so that curves and films still cover the whole run.
    pub fn surplus(self, mut numbers: Vec<usize>) -> Vec<usize> {
        let mut surplus = Vec::new();
        while self.checkpoints > 0 && numbers.len() > self.checkpoints {
            let closest = (1..numbers.len() - NEWEST).min_by_key(|&place| numbers[place + 1] - numbers[place - 1]);
            surplus.push(numbers.remove(closest.expect("one lies between the first and the newest")));
        }
        surplus
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checkpoints_that_stay_cover_the_whole_run() {
        let (retention, mut kept) = (RetentionConfig { checkpoints: 12, drop_shards: false }, Vec::new());
        for number in 0..1000 {
            kept.push(number);
            let surplus = retention.surplus(kept.clone());
            kept.retain(|number| !surplus.contains(number));
        }
        assert_eq!((kept.len(), kept[0], &kept[10..]), (12, 0, &[998, 999][..]));
        assert!(kept.windows(2).all(|pair| pair[1] - pair[0] < 200), "{kept:?}");
        assert!(RetentionConfig::default().surplus(kept).is_empty());
    }
}
