//! The public API, where it goes beyond what its examples show.

use std::error::Error as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use zerokiln::game::{Action, Picture, Shape, Turn};
use zerokiln::games::{self, ConnectFour};
use zerokiln::{
    Batch, Bot, Config, ConfigBuilder, Ending, Error, ErrorKind, Evaluator, Event, Game, Match, Model, Registry,
    Result, Run, SelfPlay, Stop, Training,
};

fn tiny(game: &str) -> ConfigBuilder {
    let small = [("network.blocks", 1), ("network.channels", 8), ("train.batch_size", 32), ("threads", 2)];
    let builder = Config::builder().load(game).set("device", "cpu").set("evaluation.opponents", "[]");
    let builder = builder.set("evaluation.every_share", 1);
    small.into_iter().fold(builder, |builder, (key, value)| builder.set(key, value))
}

#[test]
fn each_checkpoint_is_saved_before_it_is_evaluated_and_the_run_reads_back() {
    let (folder, registry) = (tempfile::tempdir().unwrap(), games::registry());
    let config = tiny("gomoku:size=6,row=4").set("budget.games", 300).set("evaluation.every_games", 100);
    let config = config.set("selfplay.round_evaluations", 500).build(&registry).unwrap();
    let (mut saved, mut evaluated) = (0, 0);
    let summary = Training::new(&config, folder.path(), &registry).plots(false).run(|event| match event {
        Event::Saved(path) => {
            Model::load(path, &registry).unwrap();
            saved += 1;
        }
        Event::Evaluated(metrics) => {
            assert!(metrics.checkpoint == evaluated && evaluated < saved);
            assert_eq!(metrics.get("policy_loss").is_some(), evaluated > 0);
            evaluated += 1;
        }
        _ => {}
    });
    assert_eq!(summary.unwrap().ending, Ending::Finished);
    assert_eq!((saved, evaluated), (4, 4));

    let run = Run::open(folder.path(), &registry).unwrap();
    assert_eq!(run.config(), &config);
    assert_eq!(run.games().unwrap().count(), 300);
    let samples = run.replay_buffer().unwrap().sample(10).unwrap();
    for (policy, legal) in samples.policy.chunks(36).zip(samples.legal.chunks(36)) {
        let on_legal_moves: f32 = policy.iter().zip(legal).map(|(probability, legal)| probability * legal).sum();
        assert!((on_legal_moves - 1.0).abs() < 1e-5);
    }
}

#[test]
fn the_async_schedule_keeps_the_budget_and_the_replay_ratio_exactly() {
    for threads in [1, 2, 5] {
        let (folder, registry) = (tempfile::tempdir().unwrap(), games::registry());
        let config = tiny("gomoku:size=6,row=4").set("schedule", "async").set("threads", threads);
        let config = config.set("budget.games", 700).set("evaluation.every_games", 100).build(&registry).unwrap();
        let progress = Training::new(&config, folder.path(), &registry).plots(false).run(|_| {}).unwrap().progress;
        assert_eq!((progress.games, progress.steps), (700, 3 * progress.positions / 32));

        let run = Run::open(folder.path(), &registry).unwrap();
        assert_eq!(run.games().unwrap().count(), 700);
        assert_eq!(run.metrics().unwrap().len(), run.checkpoints().unwrap().len());
    }
}

#[test]
fn a_stop_saves_first_and_the_next_start_evaluates() {
    let (folder, registry) = (tempfile::tempdir().unwrap(), games::registry());
    let config = tiny("gomoku:size=9").set("budget.games", 20);
    let endless = config.clone().set("evaluation.opponents", r#"["alphabeta:depth=30"]"#).build(&registry).unwrap();
    let stop = Stop::new();
    let mut saved = 0;
    let summary = Training::new(&endless, folder.path(), &registry).stop_on(&stop).run(|event| {
        saved += u32::from(matches!(event, Event::Saved(_)));
        if saved == 2 {
            stop.request();
        }
    });
    let summary = summary.unwrap();
    assert_eq!((summary.ending, summary.progress.games), (Ending::Interrupted, 20));
    let metrics = || Run::open(folder.path(), &registry).unwrap().metrics().unwrap();
    assert!(metrics().is_empty());

    let resumed = Training::new(&config.build(&registry).unwrap(), folder.path(), &registry).run(|_| {}).unwrap();
    assert_eq!((resumed.ending, resumed.progress), (Ending::Finished, summary.progress));
    assert_eq!(metrics().len(), 2);
    assert!(metrics()[1]["policy_loss"].is_number());
}

/// Connect Four, until its flag is set.
struct Failing(ConnectFour, Arc<AtomicBool>);

impl Game for Failing {
    type State = <ConnectFour as Game>::State;

    fn name(&self) -> String {
        self.0.name()
    }
    fn shape(&self) -> Shape {
        self.0.shape()
    }
    fn start(&self) -> Self::State {
        self.0.start()
    }
    fn turn(&self, state: &Self::State) -> Turn {
        self.0.turn(state)
    }
    fn legal(&self, state: &Self::State, actions: &mut Vec<Action>) {
        self.0.legal(state, actions);
    }
    fn play(&self, state: &mut Self::State, action: Action) {
        if self.1.load(Ordering::Relaxed) {
            Error::other(std::io::Error::other("the game's server has gone")).raise();
        }
        self.0.play(state, action);
    }
    fn encode(&self, state: &Self::State, planes: &mut [f32]) {
        self.0.encode(state, planes);
    }
    fn action_name(&self, state: &Self::State, action: Action) -> String {
        self.0.action_name(state, action)
    }
    fn picture(&self, state: &Self::State) -> Picture {
        self.0.picture(state)
    }
}

#[test]
fn an_error_that_a_game_raises_comes_back_with_its_source() {
    let fails = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&fails);
    let registry = Registry::default()
        .with("connect4", move |options| Ok(Failing(ConnectFour::from_options(options)?, Arc::clone(&flag))));
    let folder = tempfile::tempdir().unwrap();
    let config = tiny("connect4").build(&registry).unwrap();
    let mut bot = Bot::load("mcts", Some("connect4"), &registry).unwrap();

    let training = Training::new(&config, folder.path(), &registry);
    let trained = training.run(|event| {
        fails.store(fails.load(Ordering::Relaxed) || matches!(event, Event::Advanced(_)), Ordering::Relaxed)
    });
    let errors = [trained.unwrap_err(), Match::new(&bot, &bot).play().unwrap_err(), bot.best_move(&[]).unwrap_err()];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::Failure);
        assert!(error.source().unwrap().is::<std::io::Error>(), "{error}");
    }
    fails.store(false, Ordering::Relaxed);
    assert!(bot.best_move(&[]).is_ok());
}

#[test]
fn a_device_that_fails_ends_self_play_with_its_error() {
    struct Unplugged;
    impl Evaluator for Unplugged {
        fn evaluate(&self, _: &mut Batch) -> Result<()> {
            Err(Error::failure("unplugged"))
        }
        fn batch_size(&self) -> Option<usize> {
            Some(64)
        }
    }
    let registry = games::registry();
    let mut self_play = SelfPlay::new(&Config::default(), Arc::new(Unplugged), &registry).unwrap();
    assert_eq!(self_play.play(10, &Stop::new()), Err(Error::failure("unplugged")));
}

#[test]
fn a_missing_file_is_an_input_error_with_the_systems_cause() {
    let error = Config::builder().load("missing.toml").build(&games::registry()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    let cause = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
}
