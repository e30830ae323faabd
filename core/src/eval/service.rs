//! The inference service, which joins the small batches of many actors into the large ones that a device likes.

use std::sync::{Arc, Mutex, PoisonError};

use crossbeam::channel::{self, Receiver, Sender};

use super::{Batch, Evaluator};
use crate::error::catch_panic;
use crate::joining::JoinOnDrop;
use crate::{Error, Result};

/// While the device computes one batch, the next is joined and uploaded.
pub const BATCHES_IN_FLIGHT: usize = 2;

/// Evaluates batches on threads of its own, so that whoever submits one need not wait.
pub struct InferenceService {
    jobs: Sender<Job>,
    /// The last field, since the threads end only after the channel has been closed.
    threads: JoinOnDrop,
}

struct Job {
    evaluator: Arc<dyn Evaluator>,
    batch: Batch,
    reply: Box<dyn FnOnce(Result<Batch>) + Send>,
}

struct Queue {
    jobs: Receiver<Job>,
    /// One that has been received, but did not fit into the batch before.
    held: Option<Job>,
}

impl InferenceService {
    pub fn start() -> Result<Self> {
        let (sender, jobs) = channel::unbounded();
        let queue = Arc::new(Mutex::new(Queue { jobs, held: None }));
        let mut service = Self { jobs: sender, threads: JoinOnDrop::default() };
        for _ in 0..BATCHES_IN_FLIGHT {
            let queue = Arc::clone(&queue);
            service.threads.spawn("inference", move || serve(&queue)).map_err(Error::other)?;
        }
        Ok(service)
    }

    /// Returns at once. Later the `reply` gets the evaluated batch, or the error, on one of the service's threads.
    pub fn submit(
        &self,
        evaluator: Arc<dyn Evaluator>,
        batch: Batch,
        reply: impl FnOnce(Result<Batch>) + Send + 'static,
    ) {
        let job = Job { evaluator, batch, reply: Box::new(reply) };
        self.jobs.send(job).unwrap_or_else(|_| unreachable!("the threads live as long as the service"));
    }
}

impl Queue {
    /// Waits for a job, and adds those that are waiting for the same evaluator, as far as they fit its batch.
    fn take(&mut self) -> Option<Vec<Job>> {
        let first = self.held.take().or_else(|| self.jobs.recv().ok())?;
        let mut room = first.evaluator.batch_size().unwrap_or(0).saturating_sub(first.batch.len());
        let mut jobs = vec![first];
        for job in self.jobs.try_iter() {
            if job.batch.len() > room || !Arc::ptr_eq(&job.evaluator, &jobs[0].evaluator) {
                self.held = Some(job);
                break;
            }
            room -= job.batch.len();
            jobs.push(job);
        }
        Some(jobs)
    }
}

fn serve(queue: &Mutex<Queue>) {
    let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).take();
    while let Some(jobs) = take() {
        let evaluator = Arc::clone(&jobs[0].evaluator);
        let (mut batches, replies): (Vec<_>, Vec<_>) = jobs.into_iter().map(|job| (job.batch, job.reply)).unzip();
        // A lost device makes Burn panic. Were this thread to die, its actors would wait for ever.
        let outcome = catch_panic(|| evaluator.evaluate_together(&mut batches));
        for (batch, reply) in batches.into_iter().zip(replies) {
            reply(outcome.clone().map(|()| batch));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::testing::Arbitrary;

    fn batch(number: usize) -> Batch {
        let rules = crate::games::registry().rules("gomoku:size=9").unwrap();
        let position = |cell| rules.after(&[crate::game::Action::new(cell)]);
        Batch::of(rules.shape(), &(number..=number + number % 4).map(position).collect::<Vec<_>>())
    }

    fn submit_all(evaluator: &Arc<dyn Evaluator>, count: usize) -> Vec<(usize, Result<Batch>)> {
        let service = InferenceService::start().unwrap();
        let (sender, replies) = channel::unbounded();
        for number in 0..count {
            let sender = sender.clone();
            service.submit(Arc::clone(evaluator), batch(number), move |reply| sender.send((number, reply)).unwrap());
        }
        replies.iter().take(count).collect()
    }

    #[test]
    fn each_of_many_batches_gets_its_own_answers() {
        let evaluator: Arc<dyn Evaluator> = Arc::new(Arbitrary { batch_size: Some(9) });
        for (number, reply) in submit_all(&evaluator, 60) {
            let mut expected = batch(number);
            evaluator.evaluate(&mut expected).unwrap();
            for (found, expected) in reply.unwrap().evaluations().zip(expected.evaluations()) {
                assert_eq!((found.logits, found.wdl), (expected.logits, expected.wdl));
            }
        }
    }

    #[test]
    fn batches_that_were_evaluated_together_keep_their_own_requests() {
        let evaluator = Arbitrary::default();
        let contents = |batch: &mut Batch| -> Vec<_> {
            let owned = |request: crate::Request<'_>| {
                (request.position.moves().to_vec(), request.planes.to_vec(), request.logits.to_vec(), *request.wdl)
            };
            batch.requests().map(owned).collect()
        };
        let mut together = [1, 2, 3].map(batch);
        evaluator.evaluate_together(&mut together).unwrap();
        for (found, mut alone) in together.iter_mut().zip([1, 2, 3].map(batch)) {
            evaluator.evaluate(&mut alone).unwrap();
            assert_eq!(contents(found), contents(&mut alone));
        }
    }

    #[test]
    fn a_dropped_service_has_let_go_of_its_evaluator() {
        let evaluator: Arc<dyn Evaluator> = Arc::new(Arbitrary { batch_size: Some(9) });
        submit_all(&evaluator, 20);
        assert_eq!(Arc::strong_count(&evaluator), 1);
    }

    #[test]
    fn waiting_jobs_are_joined_up_to_the_batch_size() {
        let evaluator: Arc<dyn Evaluator> = Arc::new(Arbitrary { batch_size: Some(6) });
        let (sender, jobs) = channel::unbounded();
        for number in 0..4 {
            sender.send(Job { evaluator: Arc::clone(&evaluator), batch: batch(number), reply: Box::new(drop) }).ok();
        }
        let mut queue = Queue { jobs, held: None };
        let mut next_sizes = || queue.take().unwrap().iter().map(|job| job.batch.len()).collect::<Vec<_>>();
        assert_eq!(next_sizes(), [1, 2, 3]);
        assert_eq!(next_sizes(), [4]);
    }

    #[test]
    fn a_panic_reaches_every_waiting_actor_with_its_cause() {
        struct Lost;
        impl Evaluator for Lost {
            fn evaluate(&self, _: &mut Batch) -> Result<()> {
                panic!("the device is lost")
            }
        }
        for (_, reply) in submit_all(&(Arc::new(Lost) as _), 6) {
            assert!(reply.is_err_and(|error| error.to_string().contains("the device is lost")));
        }
    }
}
