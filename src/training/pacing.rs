//! The two schedules: how much the actors and the learner are told to do next.
//!
//! The replay ratio makes steps due for the positions that have been played. It is the only brake on either side.

use crate::config::{Progress, Schedule};
use crate::scheduler::{STANDING_ORDER, Steps, TICK, UPDATE_STEPS};

/// With more steps than this waiting, the other threads help the learner before they play.
const BEHIND: u64 = 3 * UPDATE_STEPS / 2;

/// With more than this, the actors rest. Their games would only grow stale.
const FAR_BEHIND: u64 = 3 * UPDATE_STEPS;

/// Spare threads double the simulations in this many seconds of playing too fast for the learner. They halve them
/// more quickly once it has time to spare.
const DOUBLING_SECONDS: f64 = 1.0;
const HALVING_SECONDS: f64 = 0.5;
const MAX_DEEPENING: f64 = 32.0;

/// Where a run stands.
#[derive(Clone, Copy)]
pub struct Status {
    pub progress: Progress,
    pub steps: Steps,
    /// Beyond those of `progress`.
    pub steps_due: u64,
    pub may_play: bool,
    pub round_evaluations: u64,
    /// Whether there are threads that the learner cannot use, and a budget that does not count their work.
    pub may_deepen: bool,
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
    /// How often the simulations have been doubled, and where the run stood when that was last decided.
    doublings: f64,
    decided_at: Option<Progress>,
}

impl Status {
    /// The steps that are due, and that the learner has not begun.
    fn backlog(&self) -> u64 {
        (self.progress.steps + self.steps_due).saturating_sub(self.steps.begun)
    }
}

impl Pacing {
    pub fn decide(&mut self, schedule: Schedule, status: Status) -> Work {
        let work = if schedule == Schedule::LockStep { Self::round(status) } else { self.top_up(status) };
        if work.steps > 0 {
            self.evaluations_at_order = status.progress.evaluations;
        }
        if schedule != Schedule::LockStep {
            self.deepen(status);
        }
        work
    }

    /// The factor on the simulations. Where the learner is the limit, better games are worth more than idle cores.
    pub fn deepening(&self) -> f64 {
        self.doublings.exp2()
    }

    /// Only new games count against the actors. While they rest, a deeper search cannot show whether it is enough.
    fn deepen(&mut self, status: Status) {
        let now = status.progress;
        let Some(then) = self.decided_at.replace(now) else { return };
        let seconds = now.seconds - then.seconds;
        let plays_too_fast = status.may_play && now.games > then.games && status.backlog() > FAR_BEHIND;
        if status.may_deepen && plays_too_fast {
            // A long pause, as for a checkpoint, says no more than a tick does.
            let change = seconds.min(TICK.as_secs_f64()) / DOUBLING_SECONDS;
            self.doublings = (self.doublings + change).min(MAX_DEEPENING.log2());
        } else if status.backlog() <= BEHIND {
            self.doublings = (self.doublings - seconds / HALVING_SECONDS).max(0.0);
        }
    }

    /// The learner catches up with the rounds before, while the actors play one more with the weights from before.
    fn round(Status { steps_due, may_play, round_evaluations, .. }: Status) -> Work {
        let evaluations = if may_play { round_evaluations } else { 0 };
        Work { steps: steps_due, evaluations, learner_is_behind: steps_due > 0 }
    }

    /// The learner has its next update's steps in hand before it finishes the present one's.
    fn top_up(&self, status: Status) -> Work {
        let Status { progress, steps, steps_due, may_play, round_evaluations, .. } = status;
        let last_due = progress.steps + steps_due;
        let backlog = status.backlog();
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
        let status = Status { progress, steps, steps_due, may_play, round_evaluations: 8000, may_deepen: false };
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

    /// The deepening after each of some phases, which have so many ticks, new games in each tick, and steps due.
    fn deepenings<const N: usize>(schedule: Schedule, may_deepen: bool, phases: [(u64, u64, u64); N]) -> [f64; N] {
        let mut pacing = Pacing { decided_at: Some(Progress::default()), ..Pacing::default() };
        let mut progress = Progress::default();
        phases.map(|(ticks, games, steps_due)| {
            for _ in 0..ticks {
                progress.seconds += TICK.as_secs_f64();
                progress.games += games;
                let steps = Steps { ordered: 0, begun: 0 };
                let status = Status { progress, steps, steps_due, may_play: true, round_evaluations: 1, may_deepen };
                pacing.decide(schedule, status);
            }
            pacing.deepening().round()
        })
    }

    #[test]
    fn spare_threads_deepen_the_search_for_as_long_as_they_play_too_fast_for_the_learner() {
        let [too_fast, resting, level, too_slow] = [(100, 1, 50), (500, 0, 50), (500, 1, 30), (25, 1, 10)];
        let phases = [too_fast, resting, level, too_slow, (1000, 1, 50)];
        assert_eq!(deepenings(Schedule::Async, true, phases), [4.0, 4.0, 4.0, 2.0, MAX_DEEPENING]);
        assert_eq!(deepenings(Schedule::Async, false, phases), [1.0; 5]);
        assert_eq!(deepenings(Schedule::LockStep, true, phases), [1.0; 5]);
    }

    #[test]
    fn actors_that_are_ahead_first_help_and_then_rest() {
        let [level, ahead, far_ahead] = [20, 30, 50].map(|due| work(due, 16, 0, true));
        assert!(level.evaluations > 0 && !level.learner_is_behind);
        assert!(ahead.evaluations > 0 && ahead.learner_is_behind);
        assert_eq!(far_ahead.evaluations, 0);
    }
}
