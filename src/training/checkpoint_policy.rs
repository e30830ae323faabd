//! When a run saves a checkpoint, and whether that is evaluated.

use crate::config::{Config, Progress};
use crate::run::counters::Counters;

/// A checkpoint that falls due this close to the end of the budget is left to the final one.
const LAST_SECONDS: f64 = 2.0;

/// The greatest share of the supervised training from one checkpoint to the next.
const SUPERVISED_INTERVAL: f64 = 0.1;

/// The curves need a checkpoint for each such share of the budget, however far the evaluations lag.
const CURVE_INTERVAL: f64 = 0.1;

/// The least distance of a missing point from the one before, as a part of that interval.
const CATCH_UP_SPACING: f64 = 0.2;

/// What is to be done at some point before the end of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    GoOn,
    /// The checkpoint only bounds what a crash can cost.
    Save,
    SaveAndEvaluate,
}

pub struct CheckpointPolicy<'a> {
    pub config: &'a Config,
    pub has_records: bool,
}

impl CheckpointPolicy<'_> {
    pub fn decide(&self, counters: &Counters, evaluations_lag: bool) -> Decision {
        let now = &counters.progress;
        let last = &counters.interval.start;
        let spent = self.spent(now);
        if spent >= 1.0 || !counters.has_unsaved_progress() {
            return Decision::GoOn;
        }
        if self.curves_need_a_point(counters) {
            return Decision::SaveAndEvaluate;
        }
        if self.config.budget.is_out_of_time(now.seconds + LAST_SECONDS) {
            return Decision::GoOn;
        }
        let is_overdue = now.seconds - last.seconds >= 60.0 * self.config.evaluation.every_minutes;
        if !evaluations_lag && (is_overdue || self.has_passed_a_mark(last, now)) {
            Decision::SaveAndEvaluate
        } else if is_overdue {
            Decision::Save
        } else {
            Decision::GoOn
        }
    }

    fn curves_need_a_point(&self, counters: &Counters) -> bool {
        let interval = self.config.evaluation.every_share.max(CURVE_INTERVAL);
        let now = self.spent(&counters.progress);
        let last = self.spent(&counters.interval.start);
        let parts = whole_parts(now, interval);
        // A round may pass two marks. The point that is then missing comes later, but not right after another.
        let catches_up = counters.checkpoints <= parts && now - last >= CATCH_UP_SPACING * interval;
        counters.checkpoints == 0 || parts > whole_parts(last, interval) || catches_up
    }

    /// The marks are each `every_share` of the budget, each `every_games`, and the end of the supervised training.
    fn has_passed_a_mark(&self, last: &Progress, now: &Progress) -> bool {
        let evaluation = &self.config.evaluation;
        let is_supervised = self.has_records && now.epochs < self.config.records.epochs;
        let share = evaluation.every_share.min(if is_supervised { SUPERVISED_INTERVAL } else { 1.0 });

        let begins_part = whole_parts(self.spent(now), share) > whole_parts(self.spent(last), share);
        let has_games = now.games / evaluation.every_games > last.games / evaluation.every_games;
        let ends_supervision = now.epochs > last.epochs && !is_supervised;
        begins_part || has_games || ends_supervision
    }

    fn spent(&self, progress: &Progress) -> f64 {
        self.config.spent(progress, self.has_records)
    }
}

/// How many parts of this `size` a `fraction` has. Rounding must not make 0.3 less than three tenths.
fn whole_parts(fraction: f64, size: f64) -> usize {
    (fraction / size + 1e-9) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::metrics::Interval;

    fn decisions(minutes: f64, games: u64) -> [Decision; 2] {
        decisions_after(2, 10.0, minutes, games)
    }

    /// The decisions without and with lagging evaluations, in a run of 100 minutes that has saved some `checkpoints`,
    /// the last after `last_minutes` and 1,000 games.
    fn decisions_after(checkpoints: usize, last_minutes: f64, minutes: f64, games: u64) -> [Decision; 2] {
        let builder = Config::builder().set("budget.minutes", 100).set("evaluation.every_games", 1000);
        let config = builder.build(&crate::games::registry()).unwrap();
        let at = |minutes: f64, games| Progress { seconds: 60.0 * minutes, games, ..Progress::default() };
        let interval = Interval::starting_at(at(last_minutes, 1000));
        let counters = Counters { progress: at(minutes, games), samples_due: 0.0, checkpoints, interval };
        [false, true].map(|lag| CheckpointPolicy { config: &config, has_records: false }.decide(&counters, lag))
    }

    #[test]
    fn lagging_evaluations_leave_only_the_checkpoints_that_the_curves_or_a_crash_need() {
        assert_eq!(decisions(11.0, 1999), [Decision::GoOn; 2]);
        assert_eq!(decisions(11.0, 2000), [Decision::SaveAndEvaluate, Decision::GoOn]);
        assert_eq!(decisions(15.0, 1500), [Decision::SaveAndEvaluate, Decision::Save]);
        assert_eq!(decisions(20.0, 1500), [Decision::SaveAndEvaluate; 2]);
        assert_eq!(decisions(100.0, 9000), [Decision::GoOn; 2]);
    }

    #[test]
    fn a_continued_run_gets_a_point_for_each_tenth_however_many_it_has() {
        assert_eq!(decisions_after(2, 50.0, 50.1, 1001), [Decision::GoOn; 2]);
        assert_eq!(decisions_after(11, 58.0, 60.0, 1001), [Decision::SaveAndEvaluate; 2]);
    }
}
