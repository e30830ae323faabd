use super::*;
use crate::eval::Batch;
use crate::game::toy::Pairs;
use crate::game::{Action, Rules, Side, Value};
use crate::nn::{DeviceChoice, NetworkConfig};
use crate::replay::{AugmentConfig, Note, PlayedGame, ReplayConfig, Window};

/// One game of a game with an oblong board, in which the second side wins by always answering in the same column.
fn window() -> Window {
    let actions = [0, 4, 1, 5].map(Action::new).to_vec();
    let notes = actions[1..]
        .iter()
        .map(|&action| Note { policy: vec![(action, 1.0)], value: None, surprise: None, steps: 0 })
        .collect();
    let mut window = Window::new(&ReplayConfig::default(), 0);
    window.add(PlayedGame { actions, notes, result: Value::of(Side::Second, 1.0) });
    window
}

fn trainer(optimiser: Optimiser, model: Option<&Model>) -> Trainer {
    let rules = Rules::new(Pairs::default());
    let network =
        NetworkConfig { blocks: 1, channels: 16, first_kernel: 3, value_units: 8, ..NetworkConfig::default() };
    let model = model.cloned().unwrap_or_else(|| Model::random(&rules, &network, 0));
    let device = Device::open(DeviceChoice::Cpu, &model, drop).unwrap();
    let balance_ratio = if optimiser == Optimiser::Adam { 0.5 } else { 0.0 };
    let config = TrainConfig {
        optimiser,
        batch_size: 32,
        learning_rate: 0.01,
        balance_ratio,
        balance_steps: 3,
        ..TrainConfig::default()
    };
    Trainer::new(&config, &device, Sampler::new(&rules, model.encoding(), &AugmentConfig::default()), 0, model)
}

#[test]
fn either_optimiser_teaches_the_playing_weights_a_game_and_its_mirror_image() {
    for optimiser in [Optimiser::Muon, Optimiser::AdamW] {
        let mut trainer = trainer(optimiser, None);
        trainer.train(&window(), 200, 0.0, &|| false).unwrap();
        let rules = trainer.model().rules();
        for (moves, reply, value) in [(&[0][..], 4, 1.0), (&[3], 7, 1.0), (&[0, 4, 1], 5, -1.0)] {
            let position = rules.after(&moves.iter().map(|&index| Action::new(index)).collect::<Vec<_>>());
            let mut batch = Batch::of(rules.shape(), [&position]);
            trainer.device.load(trainer.model()).evaluate(&mut batch).unwrap();
            let evaluation = batch.evaluations().next().unwrap();
            let best = crate::eval::first_best(position.legal_actions(), |action| evaluation.logits[action.index()]);
            assert_eq!(best, Some(Action::new(reply)), "{optimiser:?} after {moves:?}");
            assert!((evaluation.value - value).abs() < 0.1, "{optimiser:?} after {moves:?}: {}", evaluation.value);
        }
    }
}

#[test]
fn a_restored_trainer_goes_on_bit_for_bit() {
    for optimiser in [Optimiser::Muon, Optimiser::AdamW, Optimiser::Adam] {
        let mut original = trainer(optimiser, None);
        original.train(&window(), 7, 0.0, &|| false).unwrap();
        let mut restored = trainer(optimiser, Some(original.model()));
        restored.restore(original.state().unwrap(), original.steps()).unwrap();
        for trainer in [&mut original, &mut restored] {
            trainer.train(&window(), 7, 0.8, &|| false).unwrap();
        }
        assert!(original.model().weights() == restored.model().weights());
        assert_eq!(restored.policy_weight != 1.0, optimiser == Optimiser::Adam);
        assert!(original.state().unwrap() == restored.state().unwrap());
    }
}

#[test]
fn weights_that_are_not_finite_never_become_the_model() {
    let mut trainer = trainer(Optimiser::Muon, None);
    trainer.config.learning_rate = f64::INFINITY;
    assert!(trainer.train(&window(), 2, 0.0, &|| false).unwrap_err().to_string().contains("diverged"));
    assert!(trainer.model().is_finite());
}
