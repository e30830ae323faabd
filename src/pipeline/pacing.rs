//! The two schedules: how much the actors and the learner are told to do next.
//!
//! The replay ratio makes steps due for the positions that have been played. It is the only brake on either side.

use crate::config::{Progress, Schedule};
use crate::scheduler::Steps;

/// Outside lock step, the steps from one set of weights to the next.
pub const UPDATE_STEPS: u64 = 16;

/// With more steps than this waiting, the other threads help the learner before they play.
const BEHIND: u64 = 3 * UPDATE_STEPS / 2;

/// With more than this, the actors rest. Their games would only grow stale.
const FAR_BEHIND: u64 = 3 * UPDATE_STEPS;

/// Outside lock step an order is renewed at every tick. This many evaluations outlast a slow disk.
pub const STANDING_ORDER: u64 = 100_000;

/// Where a run stands.
#[derive(Clone, Copy)]
pub struct Status {
    pub progress: Progress,
    pub steps: Steps,
    /// Beyond those of `progress`.
    pub steps_due: u64,
    pub may_play: bool,
    pub round_evaluations: u64,
}

#[derive(Debug, PartialEq)]
pub struct Work {
    /// In addition to those that have been ordered.
    pub steps: u64,
    /// In the place of what is left of the last order.
    pub evaluations: u64,
    pub learner_is_behind: bool,
}

#[derive(Default)]
pub struct Pacing {
    /// The run's evaluations when the learner was last given steps.
    evaluations_at_order: u64,
}

impl Pacing {
    pub fn decide(&mut self, schedule: Schedule, status: Status) -> Work {
        let work = if schedule == Schedule::LockStep { Self::round(status) } else { self.top_up(status) };
        if work.steps > 0 {
            self.evaluations_at_order = status.progress.evaluations;
        }
        work
    }

    /// The learner catches up with the rounds before, while the actors play one more with the weights from before.
    fn round(Status { steps_due, may_play, round_evaluations, .. }: Status) -> Work {
        let evaluations = if may_play { round_evaluations } else { 0 };
        Work { steps: steps_due, evaluations, learner_is_behind: steps_due > 0 }
    }

    /// The learner has its next update's steps in hand before it finishes the present one's.
    fn top_up(&self, Status { progress, steps, steps_due, may_play, round_evaluations }: Status) -> Work {
        let last_due = progress.steps + steps_due;
        let backlog = last_due.saturating_sub(steps.begun);
        let unordered = last_due.saturating_sub(steps.ordered);
        let room = (progress.steps + 2 * UPDATE_STEPS).saturating_sub(steps.ordered);

        // Publishing after every few steps would cost more than it brings, unless games are slow or have ended.
        let has_waited = !may_play || progress.evaluations - self.evaluations_at_order >= round_evaluations;
        let whole_updates = unordered.min(room) / UPDATE_STEPS * UPDATE_STEPS;
        let takes_the_rest = has_waited && unordered < UPDATE_STEPS && room >= UPDATE_STEPS;
        Work {
            steps: if takes_the_rest { unordered } else { whole_updates },
            evaluations: if may_play && backlog <= FAR_BEHIND { STANDING_ORDER } else { 0 },
            learner_is_behind: backlog > BEHIND,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run at step 100 that has made so many `evaluations`, and has `ordered` further steps.
    fn work(steps_due: u64, ordered: u64, evaluations: u64, may_play: bool) -> Work {
        let progress = Progress { steps: 100, evaluations, ..Progress::default() };
        let steps = Steps { ordered: 100 + ordered, begun: 100 };
        let status = Status { progress, steps, steps_due, may_play, round_evaluations: 8000 };
        Pacing::default().decide(Schedule::Async, status)
    }

    #[test]
    fn the_learner_never_gets_more_steps_than_are_due_and_at_most_two_updates() {
        assert_eq!(work(15, 0, 0, true).steps, 0);
        assert_eq!(work(20, 0, 0, true).steps, 16);
        assert_eq!(work(20, 16, 0, true).steps, 0);
        assert_eq!(work(500, 16, 0, true).steps, 16);
        assert_eq!(work(500, 32, 0, true).steps, 0);
    }

    #[test]
    fn a_few_steps_are_taken_after_a_rounds_evaluations_or_the_last_game() {
        assert_eq!(work(3, 0, 8000, true).steps, 3);
        assert_eq!(work(3, 0, 0, false).steps, 3);
    }

    #[test]
    fn actors_that_are_ahead_first_help_and_then_rest() {
        let [level, ahead, far_ahead] = [20, 30, 50].map(|due| work(due, 16, 0, true));
        assert!(level.evaluations > 0 && !level.learner_is_behind);
        assert!(ahead.evaluations > 0 && ahead.learner_is_behind);
        assert_eq!(far_ahead.evaluations, 0);
    }
}
