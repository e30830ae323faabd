//! One side's clock: main time, and then periods for a number of stones each (Canadian byo-yomi).

use std::time::Duration;

use crate::formats::OVERTIME_FACTOR;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    /// Of the main time, or else of the present period.
    left: Duration,
    /// That must be played in the present period; 0 in the main time.
    stones_left: u32,
    period: Duration,
    period_stones: u32,
}

impl Clock {
    /// `None` for a period without stones, which is how the protocol says that there is no limit.
    pub fn new(main: Duration, period: Duration, period_stones: u32) -> Option<Self> {
        let is_limited = if period.is_zero() { !main.is_zero() } else { period_stones > 0 };
        let mut clock = Self { left: main, stones_left: 0, period, period_stones };
        clock.spend(Duration::ZERO);
        is_limited.then_some(clock)
    }

    /// The clock that `time_left` reports, with the periods of the one `before`.
    pub fn reported(before: Option<Self>, left: Duration, stones_left: u32) -> Self {
        let (period, period_stones) = before.map_or((Duration::ZERO, 0), |clock| (clock.period, clock.period_stones));
        Self { left, stones_left, period, period_stones }
    }

    /// The time for one of about so many moves that are still `to_go`.
    pub fn share(self, to_go: u32) -> Duration {
        match self.stones_left {
            0 => self.left / to_go + self.period.checked_div(self.period_stones).unwrap_or_default(),
            stones => self.left / stones,
        }
    }

    /// The same for a close choice. Only the main time can be saved up for that.
    pub fn overtime(self, to_go: u32) -> Option<Duration> {
        (self.stones_left == 0).then(|| self.share((to_go / OVERTIME_FACTOR).max(2)))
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
        let mut clock = Clock::new(seconds(100), seconds(30), 2).unwrap();
        let mut shares = Vec::new();
        for spent in [100, 10, 20, 0] {
            shares.push(clock.share(10).as_secs());
            clock.spend(seconds(spent));
        }
        assert_eq!(shares, [10 + 15, 15, 20, 15]);
        assert_eq!(Clock::new(seconds(0), seconds(1), 0), None);
    }
}
