//! An evaluator of your own: a linear model of Connect Four, which learns from zerokiln's self-play and replay.
//!
//! Any other network fits the same way. It answers [`Batch`]es, and learns from [`Samples`].

use std::sync::Arc;

use zerokiln::game::Shape;
use zerokiln::{Batch, Bot, Config, Evaluator, Match, ReplayBuffer, Result, Samples, SelfPlay, Stop, Wdl, games};

const GENERATIONS: u64 = 20;
const GAMES: usize = 200;
const STEPS: usize = 100;
const BATCH_SIZE: usize = 64;
const LEARNING_RATE: f32 = 0.005;

/// A row of weights for each output: the logits of all actions, and then those of win, draw and loss.
#[derive(Clone)]
struct Linear {
    shape: Shape,
    rows: Vec<Vec<f32>>,
}

impl Linear {
    fn new(shape: Shape) -> Self {
        Self { shape, rows: vec![vec![0.0; shape.inputs()]; shape.actions() + 3] }
    }

    fn logit(&self, output: usize, planes: &[f32]) -> f32 {
        self.rows[output].iter().zip(planes).map(|(weight, input)| weight * input).sum()
    }

    /// Stochastic gradient descent on the cross-entropies of both heads.
    fn learn(&mut self, samples: &Samples) {
        let actions = self.shape.actions();
        for (sample, planes) in samples.planes.chunks(self.shape.inputs()).enumerate() {
            let legal = (0..actions).filter(|action| samples.legal[sample * actions + action] > 0.0);
            let policy: Vec<_> = legal.map(|action| (action, samples.policy[sample * actions + action])).collect();
            self.descend(planes, &policy);
            self.descend(planes, &[0, 1, 2].map(|outcome| (actions + outcome, samples.wdl[sample * 3 + outcome])));
        }
    }

    /// Moves the softmax over some outputs towards their `targets`.
    fn descend(&mut self, planes: &[f32], targets: &[(usize, f32)]) {
        let odds: Vec<_> = targets.iter().map(|&(output, _)| self.logit(output, planes).exp()).collect();
        let total: f32 = odds.iter().sum();
        for (&(output, target), odds) in targets.iter().zip(odds) {
            let step = LEARNING_RATE * (target - odds / total);
            self.rows[output].iter_mut().zip(planes).for_each(|(weight, input)| *weight += step * input);
        }
    }
}

impl Evaluator for Linear {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        for request in batch.requests() {
            for (logit, action) in request.logits.iter_mut().zip(request.actions) {
                *logit = self.logit(action.index(), request.planes);
            }
            let outcomes = [0, 1, 2].map(|outcome| self.logit(self.shape.actions() + outcome, request.planes));
            *request.wdl = Wdl::from_logits(outcomes);
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let registry = games::registry();
    let config = Config::builder().load("connect4").build(&registry)?;
    let random = Bot::load("random", Some(config.game()), &registry)?;

    let mut buffer = ReplayBuffer::new(&config, &registry)?;
    let mut model = Linear::new(buffer.shape());
    let mut self_play = SelfPlay::new(&config, Arc::new(model.clone()), &registry)?;
    for generation in 1..=GENERATIONS {
        for game in self_play.play(GAMES, &Stop::new())? {
            buffer.add(game)?;
        }
        for _ in 0..STEPS {
            model.learn(&buffer.sample(BATCH_SIZE)?);
        }
        let evaluator = Arc::new(model.clone());
        self_play.set_evaluator(evaluator.clone(), generation * STEPS as u64)?;

        let raw_policy = Bot::with_evaluator(random.rules(), evaluator, "sims=0")?;
        let result = Match::new(&raw_policy, &random).games(200).play()?;
        println!("Generation {generation:2}: the raw policy wins {} of 200 games against random", result.wins());
    }
    Ok(())
}
