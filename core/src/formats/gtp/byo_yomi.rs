//! One side's time as GTP counts it: main time, and then periods for a number of stones each (Canadian byo-yomi).

use std::time::Duration;

use crate::formats::clock::Clock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ByoYomi {
    /// What is left of the main time, or else of the present period.
    left: Duration,
    /// The stones that must still be played in the present period; 0 in the main time.
    stones_left: u32,
    period: Duration,
    period_stones: u32,
    /// Whether `time_left` counts periods of one stone each, as in Japanese byo-yomi, instead of stones.
    counts_periods: bool,
}

impl ByoYomi {
    /// `None` for a period without stones, which is how the protocol says that there is no limit.
    pub fn new(main: Duration, period: Duration, period_stones: u32) -> Option<Self> {
        let is_limited = if period.is_zero() { !main.is_zero() } else { period_stones > 0 };
        let mut time = Self { left: main, stones_left: 0, period, period_stones, counts_periods: false };
        time.spend(Duration::ZERO);
        is_limited.then_some(time)
    }

    /// Japanese byo-yomi, of whose periods the engine uses up none.
    pub fn japanese(main: Duration, period: Duration) -> Option<Self> {
        Self::new(main, period, 1).map(|time| Self { counts_periods: true, ..time })
    }

    /// The time that `time_left` reports, with the periods that were set `before`.
    pub fn reported(before: Option<Self>, left: Duration, stones_left: u32) -> Self {
        let (period, period_stones) = before.map_or((Duration::ZERO, 0), |time| (time.period, time.period_stones));
        let counts_periods = before.is_some_and(|time| time.counts_periods);
        let stones_left = if counts_periods { stones_left.min(1) } else { stones_left };
        Self { left, stones_left, period, period_stones, counts_periods }
    }

    /// The clock for the next move, in a game that has about so many `moves_to_go`.
    pub fn clock(self, moves_to_go: u32) -> Clock {
        match self.stones_left {
            0 => Clock {
                main_time: Some(self.left),
                moves_to_go,
                byo_yomi: self.period.checked_div(self.period_stones).unwrap_or_default(),
                ..Clock::UNLIMITED
            },
            stones => Clock { move_limit: Some(self.left / stones), ..Clock::UNLIMITED },
        }
    }

    /// Counts a move, for a manager that does not report the time.
    pub fn spend(&mut self, time: Duration) {
        self.left = self.left.saturating_sub(time);
        let begins_period = if self.stones_left == 0 { self.left.is_zero() } else { self.stones_left == 1 };
        self.stones_left = self.stones_left.saturating_sub(1);
        if begins_period {
            self.left = self.period;
            self.stones_left = self.period_stones;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_time_is_shared_out_and_then_each_period() {
        let seconds = Duration::from_secs;
        let mut time = ByoYomi::new(seconds(100), seconds(30), 2).unwrap();
        let mut shares = Vec::new();
        for spent in [100, 10, 20, 0] {
            shares.push(time.clock(10).allowance().usual.unwrap().as_millis());
            time.spend(seconds(spent));
        }
        assert_eq!(shares, [10 + 15, 15, 20, 15].map(|seconds| 900 * seconds - 30));
        assert_eq!(ByoYomi::new(seconds(0), seconds(1), 0), None);
    }
}
