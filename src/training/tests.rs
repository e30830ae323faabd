//! Failures that only a test inside the crate can bring about.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::config::Config;
use crate::game::toy::Pairs;
use crate::game::{Action, Game, Picture, Registry, Shape, Turn};
use crate::nn::checkpoint_files;
use crate::replay::shard;
use crate::run::import::Import;
use crate::run::{Run, checkpoint};
use crate::store::RunFolder;
use crate::store::faults::failing_write;
use crate::study::{Outcome, Round, Runner, Study, StudyFolder};
use crate::{Result, Stop};

const GAME: &str = "gomoku:size=5,row=4";
const TINY: &str = "network.blocks=0 network.channels=4 train.batch_size=16 selfplay.games_per_thread=4 device='cpu' \
                    selfplay.round_evaluations=100 replay.shard_games=6 evaluation.every_games=10";

fn train_in(folder: &Path, settings: &str, registry: &Registry) -> Result<Summary> {
    let assignments: Vec<_> = format!("{TINY} threads=2 {settings}").split_whitespace().map(str::to_owned).collect();
    let config = Config::builder().assign(&assignments)?.build(registry)?;
    Training::new(&config, folder, registry).plots(false).run(|_| {})
}

/// The games in a run's shards, after reading every shard and checkpoint, which also checks them.
fn stored_games(folder: &Path, registry: &Registry) -> usize {
    let run = RunFolder::new(folder);
    let rules = registry.rules(&Config::of_run(&run, registry).unwrap().game).unwrap();
    let numbers = checkpoint_files(&run).unwrap().into_iter();
    let numbers = numbers.map(|path| checkpoint::Checkpoint::read(&run, &path, registry).unwrap().state.number);
    assert!(numbers.eq(run.read_metrics().unwrap().iter().map(|line| line["checkpoint"].as_u64().unwrap() as usize)));
    assert!(!folder.join("set-aside").exists());
    run.all_shards().unwrap().iter().map(|path| shard::read(path, &rules, registry).unwrap().games.len()).sum()
}

/// Makes each write of `work` fail in turn, and has `check` look at the folder after the same work has been repeated.
/// Returns the number of writes.
fn fail_each_write(work: impl Fn(&Path) -> Result<()>, check: impl Fn(&Path)) -> usize {
    let survives = |&write: &usize| {
        let folder = tempfile::tempdir().unwrap();
        let Some(outcome) = failing_write(folder.path(), write, || work(folder.path())) else { return false };
        assert!(outcome.is_ok() || outcome.is_err_and(|error| error.to_string().contains("cannot write")), "{write}");
        work(folder.path()).unwrap();
        check(folder.path());
        true
    };
    (0..).take_while(survives).count()
}

#[test]
fn a_run_survives_the_failure_of_each_write() {
    let registry = crate::games::registry();
    let work = |folder: &Path| train_in(folder, &format!("game={GAME} budget.games=24"), &registry).map(drop);
    let writes = fail_each_write(work, |folder| {
        let last = RunFolder::new(folder).read_metrics().unwrap().pop().unwrap();
        assert_eq!((stored_games(folder, &registry), &last["games"]), (24, &24.into()));
    });
    assert!(writes >= 15, "{writes}");
}

#[test]
fn very_many_old_shards_leave_the_checkpoints_list_but_not_the_run() {
    let (registry, folder) = (crate::games::registry(), tempfile::tempdir().unwrap());
    for games in [100, 110] {
        let settings = format!("game={GAME} replay.min_window=50 replay.max_window=50 budget.games={games}");
        assert_eq!(train_in(folder.path(), &settings, &registry).unwrap().progress.games, games);
    }
    let run = RunFolder::new(folder.path());
    let last = checkpoint_files(&run).unwrap().pop().unwrap();
    assert!(checkpoint::Checkpoint::read(&run, &last, &registry).unwrap().state.shards.len() < 14);
    assert_eq!(stored_games(folder.path(), &registry), 110);
}

#[test]
fn a_study_survives_the_failure_of_each_write() {
    let (registry, file) = (crate::games::registry(), tempfile::NamedTempFile::new().unwrap());
    let set = TINY.split_whitespace().collect::<Vec<_>>().join("\n");
    let text = format!(
        "seeds=1\ngames=4\nfinal_games=4\n[set]\ngame='{GAME}'\n{set}\nevaluation.every_share=1\n[vary]\ntrain.replay_ratio=[1, 2]"
    );
    std::fs::write(&file, text).unwrap();
    let study = Study::read(file.path(), &[], &registry).unwrap();
    let round = |folder: &Path| Round::first(study.clone(), StudyFolder::new(folder));
    let work = |folder: &Path| {
        let mut failure = None;
        let runner = Runner { registry: &registry, stop: &Stop::new() };
        let outcome = runner.run(&round(folder), &mut |event| {
            if let crate::study::Event::Failed { error, .. } = event {
                failure = Some(error);
            }
        })?;
        assert!(outcome == Outcome::Finished(usize::from(failure.is_some())));
        failure.map_or(Ok(()), Err)
    };
    let writes = fail_each_write(work, |folder| {
        let runs = round(folder).runs(&registry).unwrap();
        assert!(runs.iter().all(|run| run.spent >= 1.0 && stored_games(run.folder.path(), &registry) == 4));
    });
    assert!(writes >= 20, "{writes}");
}

#[test]
fn an_import_survives_the_failure_of_each_write() {
    let (registry, file) = (crate::games::registry(), tempfile::NamedTempFile::new().unwrap());
    let game = |number: usize| {
        let moves = [number % 7, number / 7 % 7, number / 49 % 7, number / 343].map(|column| (column + 1).to_string());
        format!("{}\n", serde_json::json!({"game": "connect4", "moves": moves, "declared": "draw"}))
    };
    std::fs::write(&file, (0..2100).map(game).collect::<String>()).unwrap();
    let work = |folder: &Path| {
        let (sources, folder) = (&[file.path().to_owned()], &RunFolder::new(folder));
        Import { sources, folder, given: Default::default(), registry: &registry, stop: &Stop::new() }
            .run(&mut |_| {}, &mut drop)
            .map(drop)
    };
    assert_eq!(fail_each_write(work, |folder| assert_eq!(stored_games(folder, &registry), 2100)), 6);
}

/// A game that panics once, after so many positions have been encoded.
struct Brittle(Pairs, &'static AtomicUsize);

impl Game for Brittle {
    type State = <Pairs as Game>::State;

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
        self.0.play(state, action);
    }
    fn encode(&self, state: &Self::State, planes: &mut [f32]) {
        assert!(self.1.fetch_sub(1, Ordering::Relaxed) != 0, "the game's own bug");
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
fn a_panic_in_any_thread_ends_the_run_with_its_cause_and_a_checkpoint() {
    static LEFT: AtomicUsize = AtomicUsize::new(20_000);
    let registry = Registry::default().with("pairs", |_| Ok(Brittle(Pairs::default(), &LEFT)));
    let (folder, quiet) = (tempfile::tempdir().unwrap(), "evaluation.every_games=1000000 evaluation.opponents=[]");
    let run = |games: usize| {
        train_in(folder.path(), &format!("{quiet} replay.shard_games=1000 budget.games={games}"), &registry)
    };
    let message = run(1_000_000).err().unwrap().to_string();
    assert!(message.contains("the game's own bug") && message.contains("000000.safetensors"), "{message}");
    assert!(std::fs::read_to_string(folder.path().join("log.txt")).unwrap().contains("the game's own bug"));
    let saved = Run::open(folder.path(), &registry).unwrap().games().unwrap().count();
    assert!(saved > 0);
    assert_eq!(run(saved + 5).unwrap().progress.games as usize, stored_games(folder.path(), &registry));
}
