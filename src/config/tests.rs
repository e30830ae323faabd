use super::document::Entry;
use super::recipe::{Machine, Pretrained};
use super::*;
use crate::Result;
use crate::games::registry;
use crate::store::RunFolder;

fn config(file: &str, assignments: &[&str]) -> Result<Config> {
    let assignments = assignments.iter().map(|text| Setting::from_assignment(text)).collect::<Result<_>>()?;
    resolve(&[Entry::parse(file, "my.toml")?.settings(), assignments], &Situation::default(), &registry())
}

fn named(name: impl Into<std::path::PathBuf>) -> Result<Config> {
    Config::builder().load(name).build(&registry())
}

fn on_cores(cores: f64) -> Situation {
    Situation { machine: Some(Machine { cores, is_gpu: false }), ..Situation::default() }
}

fn sizes(config: &Config) -> [usize; 4] {
    [config.network.blocks, config.network.channels, config.search.simulations, config.train.batch_size]
}

#[test]
fn the_first_preset_holds_the_defaults_and_every_preset_reads_back() {
    assert_eq!((sources::default_name(&registry()), named("gomoku9")), ("gomoku9", Ok(Config::default())));
    for name in presets::names() {
        let preset = named(name).unwrap();
        assert_eq!(config(&preset.to_toml(), &[]).as_ref(), Ok(&preset));
        assert_eq!(config(&preset.choices_as_toml(), &[]), Ok(preset));
    }
}

#[test]
fn a_file_a_game_string_and_an_assignment_give_the_same_config() {
    let variants = ["gomoku:size=9", "gomoku:size=15,rule=renju", "go:size=19", "twixt:size=8", "connect4:rows=5"];
    for game in registry().names().chain(variants) {
        let from_string = named(game).unwrap();
        assert_eq!(config(&format!("game = '{game}'"), &[]).as_ref(), Ok(&from_string), "{game}");
        assert_eq!(config("game = 'hex'", &[&format!("game={game}")]), Ok(from_string), "{game}");
    }
}

#[test]
fn a_preset_is_its_game_and_its_budget() {
    for name in presets::names().filter(|&name| name != "fivestone") {
        let choices = named(name).unwrap().choices();
        assert!(
            choices.iter().all(|choice| choice.is_budget() || ["game", "device"].contains(&&*choice.key)),
            "{name}"
        );
    }
}

#[test]
fn a_game_brings_settings_for_its_board_and_its_rule() {
    let renju = config("game = 'gomoku:rule=renju'", &[]).unwrap();
    assert_eq!((renju.network.colours, renju.augment.shift_max), (Colours::Sided, 4));
    assert_eq!((Config::default().network.colours, Config::default().augment.shift_max), (Colours::Relative, 1));
}

#[test]
fn more_compute_never_gives_a_smaller_size_and_ten_hours_give_a_larger_one() {
    for game in registry().names() {
        let of_minutes =
            |minutes| sizes(&config("", &[&format!("game={game}"), &format!("budget.minutes={minutes}")]).unwrap());
        let ladder = [0.5, 5.0, 60.0, 600.0, 1e6].map(of_minutes);
        assert!(ladder.is_sorted_by(|less, more| less.iter().zip(more).all(|(less, more)| less <= more)), "{game}");
        assert!(ladder[3][0] * ladder[3][1] > ladder[1][0] * ladder[1][1], "{game}");
    }
}

#[test]
fn only_a_budget_in_minutes_depends_on_the_machine() {
    let differs = |budget: &str| {
        let config = config("", &[budget]).unwrap();
        config.adapted_to(&on_cores(1.0), &registry()) != config.adapted_to(&on_cores(64.0), &registry())
    };
    assert_eq!(
        ["budget.minutes=5", "budget.games=9000", "budget.evaluations=9000000"].map(differs),
        [true, false, false]
    );
}

#[test]
fn a_chosen_size_stays_on_any_machine_even_if_it_was_the_default() {
    let usual = Config::default().network;
    let chosen = config("", &[&format!("network.blocks={}", usual.blocks)]).unwrap();
    let adapted = chosen.adapted_to(&on_cores(1024.0), &registry()).unwrap().network;
    assert!(adapted.blocks == usual.blocks && adapted.channels > usual.channels);
}

#[test]
fn a_trained_model_keeps_its_network_and_gets_lower_rates_the_shorter_the_run() {
    let model = Model::load("go9", &registry()).unwrap();
    let situation = Situation { pretrained: Some(Pretrained::of(&model)), ..Situation::default() };
    let [short, long] = ["budget.minutes=1", "budget.minutes=20"]
        .map(|budget| config("game = 'go'", &[budget]).unwrap().adapted_to(&situation, &registry()).unwrap());
    assert_eq!(short.network, *model.config());
    let rates = [&short, &long, &named("go9").unwrap()].map(|config| config.train.muon_learning_rate);
    assert!(rates[0] < rates[1] && rates[1] < rates[2] / 4.0, "{rates:?}");
    assert!(short.replay.wait_share > 0.0);
}

#[test]
fn the_rates_of_a_trained_model_follow_the_steps_that_the_users_choices_leave() {
    let model = Model::load("go9", &registry()).unwrap();
    let situation = Situation { pretrained: Some(Pretrained::of(&model)), ..Situation::default() };
    let [usual, deep] = [&[][..], &["search.simulations=400"]]
        .map(|choices| config("game = 'go:size=9'", choices).unwrap().adapted_to(&situation, &registry()).unwrap());
    assert!(deep.train.muon_learning_rate < usual.train.muon_learning_rate / 2.0);
    assert_eq!((&usual.network, &deep.network), (model.config(), model.config()));
}

#[test]
fn values_weigh_less_only_while_records_are_learned() {
    let chess = config("game = 'chess'", &["budget.minutes=5"]).unwrap();
    let with_records = Situation { learns_records: true, ..Situation::default() };
    let learning = chess.adapted_to(&with_records, &registry()).unwrap();
    let playing = learning.extended(&Progress::default(), &Situation::default(), &registry()).unwrap();
    assert_eq!([chess, learning, playing].map(|config| config.train.value_weight), [1.5, 0.5, 1.5]);
}

#[test]
fn a_stored_config_remembers_what_was_chosen() {
    let folder = tempfile::tempdir().unwrap();
    let run = RunFolder::new(folder.path());
    config("", &["network.channels=24", "budget.games=10"]).unwrap().save_in(&run).unwrap();
    let edited = std::fs::read_to_string(run.config()).unwrap().replace("batch_size = 128", "batch_size = 64");
    std::fs::write(run.config(), edited).unwrap();

    let stored = Config::of_run(&run, &registry()).unwrap();
    let longer = config("", &["budget.games=9000000"]).unwrap().continuing(&stored, &registry()).unwrap();
    assert_eq!(sizes(&longer), sizes(&stored));
    let extended = longer.extended(&Progress::default(), &Situation::default(), &registry()).unwrap();
    assert_eq!((extended.network.channels, extended.train.batch_size), (24, 64));
    assert!(extended.network.blocks > stored.network.blocks);
}

#[test]
fn a_file_starts_from_its_base() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("wide.toml", "base = 'go9'\nnetwork.channels = 48\nseed = 5");
    write("mine.toml", "Base = 'wide.toml'\nseed = 6\nbudget.games = 7");
    let expected = config("game = 'go:size=9'", &["network.channels=48", "seed=6", "budget.games=7"]);
    assert_eq!(named(folder.path().join("mine.toml")), expected);

    write("wide.toml", "base = 'mine.toml'");
    assert!(named(folder.path().join("mine.toml")).unwrap_err().to_string().contains("in a circle"));
    write("mine.toml", "\nbase = 'go8'");
    let message = named(folder.path().join("mine.toml")).unwrap_err().to_string();
    assert!(message.contains("line 2: unknown preset or file `go8`"), "{message}");
}

#[test]
fn only_a_stored_config_may_have_a_keys_old_name() {
    let message = config("[train]\nreuse = 7", &[]).unwrap_err().to_string();
    assert_eq!(message, "my.toml, line 2: unknown key `train.reuse`; it is now called `train.replay_ratio`");
    let stored = migrate::migrate(vec![Setting::new("train.reuse", 7, "a run")]);
    assert_eq!(resolve(&[stored], &Situation::default(), &registry()).unwrap().train.replay_ratio, 7.0);
}

#[test]
fn the_reference_gives_every_key_with_its_value_in_the_default_run() {
    let reference = include_str!("../../docs/reference/configuration.md");
    let entries = Config::default().entries();
    for key in resolve::keys() {
        let row = reference.lines().find_map(|line| line.strip_prefix(&format!("| `{key}` | ")));
        let shown = row.unwrap_or_else(|| panic!("{key} is missing")).split(" | ").next().unwrap();
        let shown = shown.trim_end_matches([' ', '†', '‡']).trim_matches('`');
        match entries.iter().any(|(known, _)| *known == key) {
            true => assert_eq!(config("", &[&format!("{key}={shown}")]), Ok(Config::default()), "{key}"),
            false => assert_eq!(shown, "none", "{key}"),
        }
    }
}

#[test]
fn a_config_means_the_same_however_it_is_saved() {
    let clean = config("[search]\nalgorithm = 'puct'\n[augment]\nflip = false\n", &["train.replay_ratio=2"]).unwrap();
    let untidy = "\r\n[Search]\r\n\r\nALGORITHM = 'PUCT'";
    assert_eq!(config(untidy, &["Augment.Flip=FALSE", " TRAIN.replay_ratio = 2 "]), Ok(clean));
    let twice = config("seed = 1\nSeed = 2", &[]).unwrap_err().to_string();
    assert_eq!(twice, "my.toml, line 2: `seed` is set twice");
}

#[test]
fn later_layers_win_and_replace_the_whole_budget() {
    let file = "network.blocks = 2\n[budget]\nminutes = 3\ngames = 9";
    let both = config(file, &["game=Gomoku:row=4, size=7", "device=\"gpu:1\"", "train.replay_ratio = 2"]).unwrap();
    assert_eq!((both.budget.minutes, both.budget.games, both.network.blocks), (Some(3.0), Some(9), 2));
    assert_eq!((both.game.as_str(), both.train.replay_ratio), ("gomoku:size=7,row=4", 2.0));
    let games = config(file, &["budget.games=50"]).unwrap();
    assert_eq!((games.budget.minutes, games.budget.games), (None, Some(50)));
}

#[test]
fn a_mistake_is_named_with_its_place_and_its_remedy() {
    let cases: [(&str, &[&str], &str); 9] = [
        (
            "",
            &["lr=0.01"],
            "--set lr=0.01: unknown key `lr`; did you mean `train.learning_rate` or `train.muon_learning_rate`?",
        ),
        ("", &["xyzzy=1"], "--set xyzzy=1: unknown key `xyzzy`; the nearest are `"),
        (
            "\n[augment]\nshift = 2",
            &[],
            "my.toml, line 3: unknown key `augment.shift`; did you mean `augment.shift_max`?",
        ),
        ("blocks = 2", &[], "my.toml, line 1: unknown key `blocks`; did you mean `network.blocks`?"),
        ("seed = 1\nnetwork.channels = 0", &[], "my.toml, line 2: `network.channels` is 0, but must be from 1 to 512"),
        ("seed = 1\nseed 2", &[], "my.toml, line 2: not valid TOML"),
        (
            "",
            &["train.replay_ratio=nan"],
            "--set train.replay_ratio=nan: `train.replay_ratio` is NaN, but must be from 0 to 1000",
        ),
        (
            "",
            &["augment.flip=yes"],
            "--set augment.flip=yes: `augment.flip` cannot be \"yes\": invalid type: string \"yes\", expected true or false",
        ),
        (
            "",
            &["game=gomoku:size=2"],
            "--set game=gomoku:size=2: `game` is wrong: `gomoku:size=2`: `size` is `2`, but must",
        ),
    ];
    for (file, assignments, expected) in cases {
        let message = config(file, assignments).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
