//! Time management: how long a move may take, whichever protocol has told the engine its clock.

use std::time::Duration;

use crate::host::Instant;
use crate::search::Limits;

/// What is kept back from a move's time for the last batch and the pipe, unless the manager says otherwise.
pub const SAFETY_MARGIN: Duration = Duration::from_millis(30);

/// A close choice may take this many moves' shares of the main time.
const OVERTIME_SHARES: u32 = 3;

/// The mover's time when a move is asked for. With neither a limit for the move nor a main time, it is unlimited.
#[derive(Clone, Copy)]
pub struct Clock {
    /// The most that this move may take.
    pub move_limit: Option<Duration>,
    /// What is left of the time for the whole game.
    pub main_time: Option<Duration>,
    /// The number of moves among which the main time is shared out.
    pub moves_to_go: u32,
    /// What each move adds to the main time, once it is made.
    pub increment: Duration,
    /// What each move may take after the main time has run out.
    pub byo_yomi: Duration,
    /// What is kept back from each move for the last batch and the pipe.
    pub margin: Duration,
}

/// How long a search may take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allowance {
    pub usual: Option<Duration>,
    /// The longer time for a close choice, which only a main time can spare.
    pub overtime: Option<Duration>,
}

impl Clock {
    pub const UNLIMITED: Self = Self {
        move_limit: None,
        main_time: None,
        moves_to_go: 1,
        increment: Duration::ZERO,
        byo_yomi: Duration::ZERO,
        margin: SAFETY_MARGIN,
    };

    pub fn allowance(self) -> Allowance {
        let usual = self.time_for(1);
        let overtime = self.time_for(OVERTIME_SHARES).filter(|&overtime| Some(overtime) > usual);
        Allowance { usual, overtime }
    }

    /// The time for a search that takes so many moves' `shares`, with a tenth and the margin kept back.
    fn time_for(self, shares: u32) -> Option<Duration> {
        let of_main_time = self.main_time.map(|left| {
            let share = (left / self.moves_to_go.max(1)).saturating_mul(shares);
            // The increment comes only after the move, so it must not be spent from a clock that lacks it.
            share.saturating_add(self.increment).min(left / 2).saturating_add(self.byo_yomi)
        });
        let limit = self.move_limit.into_iter().chain(of_main_time).min()?;
        Some((limit - limit / 10).saturating_sub(self.margin))
    }
}

impl Allowance {
    /// The allowance of each of several searches that make one move.
    pub fn divided(self, searches: u32) -> Self {
        Self { usual: self.usual.map(|time| time / searches), overtime: self.overtime.map(|time| time / searches) }
    }

    /// The limits of a search that has `begun` at this moment.
    pub fn limits<'a>(self, begun: Instant) -> Limits<'a> {
        Limits {
            deadline: self.usual.and_then(|time| begun.checked_add(time)),
            overtime: self.overtime.and_then(|time| begun.checked_add(time)),
            overrides_default: self.usual.is_some(),
            ..Limits::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(milliseconds: u64) -> Option<Duration> {
        Some(Duration::from_millis(milliseconds))
    }

    #[test]
    fn only_a_main_time_has_overtime_and_that_keeps_the_moves_limit() {
        assert_eq!(Clock::UNLIMITED.allowance(), Allowance::default());
        let per_move = Clock { move_limit: time(1000), ..Clock::UNLIMITED };
        assert_eq!(per_move.allowance(), Allowance { usual: time(870), overtime: None });
        let both = Clock { main_time: time(10_000), moves_to_go: 20, ..per_move };
        assert_eq!(both.allowance(), Allowance { usual: time(420), overtime: time(870) });
    }

    #[test]
    fn a_move_takes_at_most_half_of_the_main_time_but_all_of_its_byo_yomi() {
        let nearly_out = Clock { main_time: time(200), moves_to_go: 20, ..Clock::UNLIMITED };
        assert_eq!(Clock { increment: Duration::from_secs(5), ..nearly_out }.allowance().usual, time(60));
        assert_eq!(Clock { byo_yomi: Duration::from_secs(5), ..nearly_out }.allowance().usual, time(4479));
    }
}
