//! The learner's orders, and the batches that are sampled ahead for it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::Result;
use crate::nn::Model;
use crate::replay::{Sampler, Samples, Source};
use crate::train::{Learner, Losses, Stage};

/// The batches that may be sampled, or wait, beyond the learner's present one.
const BATCHES_AHEAD: u64 = 4;

pub struct TrainOrder {
    /// It must not be empty.
    pub source: Arc<dyn Source>,
    pub steps: u64,
    /// The most steps from one [`Update`] to the next. The order's last step always brings one.
    pub publish_every: u64,
    pub stage: Stage,
}

/// New weights, and the losses of the steps that have led to them.
pub struct Update {
    pub model: Model,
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
    /// Each with the number of its last step. Steps count from 1.
    orders: VecDeque<(u64, TrainOrder)>,
    steps: Steps,
    /// The last step whose batch has been given to a sampler.
    sampled: u64,
    batches: BTreeMap<u64, Samples>,
    /// Batches that have been used, for their memory.
    spare: Vec<Samples>,
    under_way: usize,
    update: Option<Update>,
    is_cancelled: bool,
    pub is_behind: bool,
}

pub struct SampleTask {
    sampler: Arc<Sampler>,
    source: Arc<dyn Source>,
    step: u64,
    samples: Samples,
}

pub struct StepTask {
    learner: Box<Learner>,
    samples: Samples,
    stage: Stage,
    publishes: bool,
}

pub struct Stepped {
    task: StepTask,
    update: Option<Update>,
}

impl SampleTask {
    pub fn run(mut self) -> Self {
        self.sampler.sample_step(&*self.source, self.step, &mut self.samples);
        self
    }
}

impl StepTask {
    pub fn run(mut self) -> Result<Stepped> {
        self.learner.step(&self.samples, self.stage)?;
        let update = if self.publishes { publish(&mut self.learner)? } else { None };
        Ok(Stepped { task: self, update })
    }
}

/// `None` if the learner has taken no step since the last update.
pub fn publish(learner: &mut Learner) -> Result<Option<Update>> {
    let losses = learner.read_back()?;
    Ok((losses.steps > 0).then(|| Update { model: learner.model().clone(), losses }))
}

impl Learning {
    pub fn new(learner: Learner, sampler: Sampler) -> Self {
        let steps = learner.steps();
        Self {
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

    pub(super) fn next_sampling(&mut self) -> Option<SampleTask> {
        let step = Some(self.sampled + 1).filter(|&step| step <= self.steps.begun + BATCHES_AHEAD)?;
        let (_, order) = self.orders.iter().find(|(last, _)| step <= *last)?;
        self.sampled = step;
        self.under_way += 1;
        Some(SampleTask {
            sampler: Arc::clone(&self.sampler),
            source: Arc::clone(&order.source),
            step,
            samples: self.spare.pop().unwrap_or_default(),
        })
    }

    pub(super) fn finish_sampling(&mut self, sampled: Result<SampleTask>) -> Result<()> {
        self.under_way -= 1;
        let SampleTask { step, samples, .. } = sampled?;
        self.batches.insert(step, samples);
        Ok(())
    }

    pub(super) fn next_step(&mut self) -> Option<StepTask> {
        let step = self.steps.begun + 1;
        let &(last, TrainOrder { stage, publish_every, .. }) = self.orders.front()?;
        let learner = self.learner.take_if(|_| self.batches.contains_key(&step))?;
        let samples = self.batches.remove(&step)?;
        if step == last {
            self.orders.pop_front();
        }
        self.steps.begun = step;
        self.under_way += 1;
        Some(StepTask { learner, samples, stage, publishes: (last - step).is_multiple_of(publish_every) })
    }

    pub(super) fn finish_step(&mut self, stepped: Result<Stepped>) -> Result<()> {
        self.under_way -= 1;
        let Stepped { task, update } = stepped?;
        self.spare.push(task.samples);
        self.return_learner(task.learner, update);
        Ok(())
    }

    /// No further task begins until the [learner has been taken](Self::take_idle_learner).
    pub(super) fn cancel(&mut self) {
        self.orders.clear();
        self.steps.ordered = self.steps.begun;
        self.is_cancelled = true;
    }

    pub(super) fn take_idle_learner(&mut self) -> Box<Learner> {
        self.spare.extend(std::mem::take(&mut self.batches).into_values());
        self.sampled = self.steps.begun;
        self.is_cancelled = false;
        self.learner.take().expect("no step is under way")
    }

    pub(super) fn return_learner(&mut self, learner: Box<Learner>, update: Option<Update>) {
        self.learner = Some(learner);
        if let Some(Update { model, losses }) = update {
            let earlier = self.update.take().map(|update| update.losses).unwrap_or_default();
            self.update = Some(Update { model, losses: earlier + losses });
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

    pub(super) fn is_busy(&self) -> bool {
        self.under_way > 0
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.is_busy() && self.orders.is_empty()
    }
}
