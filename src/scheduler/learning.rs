//! The learner's orders, and the batches that are sampled ahead for it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::Result;
use crate::config::Stage;
use crate::learner::{Learner, Loader, Losses, Minibatch, Published};
use crate::replay::{Sampler, Samples, Source};

/// The batches that may be sampled, or wait, beyond the learner's present one.
const BATCHES_AHEAD: u64 = 4;

pub struct TrainOrder {
    /// The positions to draw from, of which there must be at least one.
    pub source: Arc<dyn Source>,
    pub steps: u64,
    /// The most steps from one [`Update`] to the next. The order's last step always brings one.
    pub publish_every: u64,
    pub stage: Stage,
}

/// New weights, and the losses of the steps that have led to them.
pub struct Update {
    pub weights: Published,
    pub losses: Losses,
}

/// Totals over the whole run.
#[derive(Clone, Copy)]
pub struct Steps {
    pub ordered: u64,
    pub begun: u64,
}

pub struct Learning {
    /// `None` while a thread has it.
    learner: Option<Box<Learner>>,
    sampler: Arc<Sampler>,
    loader: Loader,
    /// Each with the number of its last step. Steps count from 1.
    orders: VecDeque<(u64, TrainOrder)>,
    steps: Steps,
    /// The last step whose batch has been given to a sampler.
    sampled: u64,
    batches: BTreeMap<u64, Minibatch>,
    /// Samples that have been loaded, for their memory.
    spare: Vec<Samples>,
    under_way: usize,
    update: Option<Update>,
    is_cancelled: bool,
    /// The threads that can share a step, the learner's own included.
    team: usize,
    pub is_behind: bool,
}

pub struct SampleTask {
    sampler: Arc<Sampler>,
    loader: Loader,
    source: Arc<dyn Source>,
    step: u64,
    samples: Samples,
}

pub struct Sampled {
    step: u64,
    batch: Minibatch,
    spare: Samples,
}

pub struct StepTask {
    learner: Box<Learner>,
    batch: Minibatch,
    stage: Stage,
    publishes: bool,
}

pub struct Stepped {
    learner: Box<Learner>,
    update: Option<Update>,
}

impl SampleTask {
    pub fn run(mut self) -> Sampled {
        self.sampler.sample_step(&*self.source, self.step, &mut self.samples);
        Sampled { step: self.step, batch: self.loader.load(&self.samples), spare: self.samples }
    }
}

impl StepTask {
    pub fn run(mut self) -> Result<Stepped> {
        self.learner.step(&self.batch, self.stage)?;
        let update = if self.publishes { publish(&mut self.learner)? } else { None };
        Ok(Stepped { learner: self.learner, update })
    }
}

/// `None` if the learner has taken no step since the last update.
pub fn publish(learner: &mut Learner) -> Result<Option<Update>> {
    let losses = learner.take_losses()?;
    Ok((losses.steps > 0).then(|| Update { weights: learner.weights(), losses }))
}

impl Learning {
    pub fn new(learner: Learner, sampler: Sampler) -> Self {
        let steps = learner.steps();
        Self {
            loader: learner.loader(),
            team: learner.team(),
            learner: Some(Box::new(learner)),
            sampler: Arc::new(sampler),
            orders: VecDeque::new(),
            steps: Steps { ordered: steps, begun: steps },
            sampled: steps,
            batches: BTreeMap::new(),
            spare: Vec::new(),
            under_way: 0,
            update: None,
            is_cancelled: false,
            is_behind: false,
        }
    }

    pub(super) fn order(&mut self, order: TrainOrder) {
        if order.steps > 0 {
            self.steps.ordered += order.steps;
            self.orders.push_back((self.steps.ordered, order));
        }
    }

    pub(super) fn steps(&self) -> Steps {
        self.steps
    }

    pub(super) fn team(&self) -> usize {
        self.team
    }

    pub(super) fn next_sampling(&mut self) -> Option<SampleTask> {
        let step = Some(self.sampled + 1).filter(|&step| step <= self.steps.begun + BATCHES_AHEAD)?;
        let (_, order) = self.orders.iter().find(|(last, _)| step <= *last)?;
        self.sampled = step;
        self.under_way += 1;
        Some(SampleTask {
            sampler: Arc::clone(&self.sampler),
            loader: self.loader.clone(),
            source: Arc::clone(&order.source),
            step,
            samples: self.spare.pop().unwrap_or_default(),
        })
    }

    pub(super) fn finish_sampling(&mut self, sampled: Result<Sampled>) -> Result<()> {
        self.under_way -= 1;
        let Sampled { step, batch, spare } = sampled?;
        self.batches.insert(step, batch);
        self.spare.push(spare);
        Ok(())
    }

    pub(super) fn next_step(&mut self) -> Option<StepTask> {
        let step = self.steps.begun + 1;
        let &(last, TrainOrder { stage, publish_every, .. }) = self.orders.front()?;
        let learner = self.learner.take_if(|_| self.batches.contains_key(&step))?;
        let batch = self.batches.remove(&step)?;
        if step == last {
            self.orders.pop_front();
        }
        self.steps.begun = step;
        self.under_way += 1;
        Some(StepTask { learner, batch, stage, publishes: (last - step).is_multiple_of(publish_every) })
    }

    pub(super) fn finish_step(&mut self, stepped: Result<Stepped>) -> Result<()> {
        self.under_way -= 1;
        let Stepped { learner, update } = stepped?;
        self.return_learner(learner, update);
        Ok(())
    }

    /// No further task begins until the [learner has been taken](Self::take_idle_learner).
    pub(super) fn cancel(&mut self) {
        self.orders.clear();
        self.steps.ordered = self.steps.begun;
        self.is_cancelled = true;
    }

    pub(super) fn take_idle_learner(&mut self) -> Box<Learner> {
        self.batches.clear();
        self.sampled = self.steps.begun;
        self.is_cancelled = false;
        self.learner.take().expect("no step is under way")
    }

    pub(super) fn return_learner(&mut self, learner: Box<Learner>, update: Option<Update>) {
        self.learner = Some(learner);
        if let Some(Update { weights, losses }) = update {
            let earlier = self.update.take().map(|update| update.losses).unwrap_or_default();
            self.update = Some(Update { weights, losses: earlier + losses });
        }
    }

    pub(super) fn collect(&mut self) -> Option<Update> {
        self.update.take()
    }

    pub(super) fn has_update(&self) -> bool {
        self.update.is_some()
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }

    fn is_busy(&self) -> bool {
        self.under_way > 0
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.is_busy() && self.orders.is_empty()
    }
}
