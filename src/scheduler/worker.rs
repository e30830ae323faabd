//! The loop that each of the scheduler's threads runs.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::acting::{Advanced, PlayTask};
use super::learning::{Learning, SampleTask, StepTask};
use super::{Shared, State};
use crate::Result;
use crate::error::catch_panic;
use crate::eval::{Batch, InferenceService};
use crate::threads::{self, Lender};

/// The learner stays on one thread, and its helpers are the next ones, whose buffers it uses again from step to step.
const LEARNERS_THREAD: usize = 0;

/// A helper waits this long for the learner's next parallel region. A longer gap is better spent on a batch of
/// self-play; in a shorter one that batch would make the helper late for its part, and the learner wait for it.
const PATIENCE: Duration = Duration::from_micros(600);

enum Task {
    Step(StepTask),
    Sample(Box<SampleTask>),
    Play(PlayTask),
}

/// Returns when the scheduler is closed, or has failed.
pub fn work(shared: &Arc<Shared>, service: Option<&InferenceService>, thread: usize) {
    let lender = match Lender::new() {
        Ok(lender) => lender,
        Err(error) => return shared.finish(|_| Err(error)),
    };
    loop {
        if must_help_learner(shared, thread) {
            threads::help_out(PATIENCE);
        }
        let ready = next_task(&mut shared.lock(), thread);
        match ready.or_else(|| lender.lend_during(|| wait_for_task(shared, thread))) {
            Some(Task::Step(task)) => {
                let stepped = catch_panic(|| task.run());
                shared.finish(|state| state.learning().finish_step(stepped));
            }
            Some(Task::Sample(task)) => {
                let sampled = catch_panic(|| Ok(task.run()));
                shared.finish(|state| state.learning().finish_sampling(sampled));
            }
            Some(Task::Play(task)) => play(shared, service, task),
            None => return,
        }
    }
}

fn must_help_learner(shared: &Shared, thread: usize) -> bool {
    let needs_it = |learning: &Learning| learning.is_behind && thread < learning.team();
    thread != LEARNERS_THREAD && shared.lock().learning.as_ref().is_some_and(needs_it)
}

/// Training comes first, because it has only one thread of its own, and self-play has all.
fn next_task(state: &mut State, thread: usize) -> Option<Task> {
    if state.has_ended() {
        return None;
    }
    if let Some(learning) = &mut state.learning {
        if thread == LEARNERS_THREAD
            && let Some(task) = learning.next_step()
        {
            return Some(Task::Step(task));
        }
        if let Some(task) = learning.next_sampling() {
            return Some(Task::Sample(Box::new(task)));
        }
    }
    state.acting.next().map(Task::Play)
}

fn wait_for_task(shared: &Shared, thread: usize) -> Option<Task> {
    let mut state = shared.lock();
    loop {
        let task = next_task(&mut state, thread);
        if task.is_some() || state.has_ended() {
            return task;
        }
        state = shared.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
    }
}

/// On a CPU the actor's own thread evaluates its batch. For a device it hands the batch to the service, and is free.
fn play(shared: &Arc<Shared>, service: Option<&InferenceService>, task: PlayTask) {
    let evaluator = Arc::clone(&task.network.evaluator);
    let mut advanced = match catch_panic(|| Ok(task.run())) {
        Ok(advanced) if !advanced.actor.batch.is_empty() => advanced,
        nothing_to_evaluate => return finish_playing(shared, nothing_to_evaluate),
    };
    let batch = &mut advanced.actor.batch;
    let Some(service) = service else {
        let evaluated = catch_panic(|| evaluator.evaluate(batch));
        return finish_playing(shared, evaluated.map(|()| advanced));
    };
    let batch = std::mem::replace(batch, Batch::with_encoding(batch.encoding()));
    let shared = Arc::clone(shared);
    service.submit(evaluator, batch, move |evaluated| {
        let with_answers = |batch| {
            advanced.actor.batch = batch;
            advanced
        };
        finish_playing(&shared, evaluated.map(with_answers));
    });
}

fn finish_playing(shared: &Shared, advanced: Result<Advanced>) {
    shared.finish(|state| state.acting.finish(advanced));
}
