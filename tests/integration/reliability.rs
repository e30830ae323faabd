//! The promises of `docs/reference/reliability.md` that the command line can show.

use crate::common::{Sandbox, TINY, number, succeeded};

/// A run with the checkpoints 0 to 2, and a shard of 30 games behind each but the first.
fn run_of_two_starts() -> Sandbox {
    let sandbox = Sandbox::with_run(30);
    sandbox.json("train --run run --games 60");
    sandbox
}

fn alter(sandbox: &Sandbox, name: &str, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = sandbox.read(name);
    change(&mut bytes);
    sandbox.write(name, &bytes);
    bytes
}

fn flip_middle(bytes: &mut Vec<u8>) {
    let middle = bytes.len() / 2;
    bytes.splice(middle..=middle, [bytes[middle] ^ 1]);
}

fn halve(bytes: &mut Vec<u8>) {
    bytes.truncate(bytes.len() / 2);
}

#[test]
fn a_damaged_file_is_named_and_set_aside_and_the_run_goes_on() {
    for damage in [flip_middle, halve, Vec::clear] {
        let sandbox = run_of_two_starts();
        let files = [("checkpoints", "000002.safetensors"), ("replay", "main-000000.h5")];
        let damaged = files.map(|(folder, name)| alter(&sandbox, &format!("run/{folder}/{name}"), damage));
        sandbox.refuses("export run --out model.onnx", "000002.safetensors");

        let log = sandbox.log("train --run run --games 70");
        for ((_, name), bytes) in files.into_iter().zip(damaged) {
            assert!(log.lines().any(|line| line.contains(name) && line.contains("set aside")), "{log}");
            assert!(sandbox.read(&format!("run/set-aside/{name}")) == bytes);
        }
        assert_eq!(sandbox.read_json("run/set-aside/metrics.jsonl").len(), 3);
        let games: Vec<_> = sandbox.read_json("run/metrics.jsonl").iter().map(|line| number(&line["games"])).collect();
        assert_eq!(games, [0.0, 30.0, 70.0]);
    }
}

#[test]
fn a_run_goes_on_without_any_of_its_shards_and_with_torn_metrics() {
    let sandbox = run_of_two_starts();
    std::fs::remove_dir_all(sandbox.path("run/replay")).unwrap();
    alter(&sandbox, "run/metrics.jsonl", |bytes| bytes.truncate(bytes.len() - 20));
    let log = sandbox.log("train --run run --games 70");
    assert!(log.contains("main-000001.h5 is missing") && log.contains("metrics.jsonl had lines"), "{log}");
    assert_eq!(sandbox.read_json("run/metrics.jsonl").last().unwrap()["games"], 70);
    assert_eq!(sandbox.list("run/replay"), ["main-000002.h5"]);

    alter(&sandbox, "run/metrics.jsonl", |bytes| bytes.truncate(bytes.len() - 20));
    sandbox.json("train --run run");
    assert_eq!(sandbox.read_json("run/metrics.jsonl").last().unwrap()["games"], 70, "a finished run is judged again");
}

#[test]
fn copies_do_not_count_and_a_config_that_is_cut_short_is_reported() {
    let sandbox = run_of_two_starts();
    sandbox.write("run/replay/main-000001 (copy).h5", sandbox.read("run/replay/main-000001.h5"));
    sandbox.write("run/checkpoints/000009.safetensors", sandbox.read("run/checkpoints/000001.safetensors"));
    let config = String::from_utf8(sandbox.read("run/config.toml")).unwrap();
    sandbox.write("run/config.toml", config.split_once("[train]").unwrap().0);
    let log = sandbox.log("train --run run --set budget.games=61 --set budget.minutes=9");
    assert!(
        log.contains("lacked keys") && log.contains("train.batch_size") && log.contains("instead of none"),
        "{log}"
    );
    assert_eq!(sandbox.list("run/set-aside"), ["000009.safetensors", "main-000001 (copy).h5"]);
    assert_eq!(sandbox.read_json("run/starts.jsonl")[2]["games"], 60);
}

#[test]
fn a_key_that_is_deleted_from_a_runs_config_keeps_the_value_of_its_recipe() {
    let sandbox = Sandbox::with_run(2);
    let line = "last_threat = true";
    let config = String::from_utf8(sandbox.read("run/config.toml")).unwrap();
    assert!(config.contains(line));
    sandbox.write("run/config.toml", config.replace(line, ""));
    assert!(sandbox.text("train --run run --dry-run").contains(line));
}

#[test]
fn files_are_known_by_what_they_hold_and_not_by_their_names() {
    let sandbox = run_of_two_starts();
    let rename = |from: &str, to: &str| std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    let latest = sandbox.json("analyze run:sims=0 --moves c3");
    sandbox.write("run/replay/Copy of main-000001.h5", sandbox.read("run/replay/main-000001.h5"));
    rename("run/replay/main-000000.h5", "run/replay/main-000007.h5");
    rename("run/checkpoints/000001.safetensors", "run/checkpoints/000099.safetensors");
    assert_eq!(sandbox.json("show run").len(), 60);
    assert_eq!(sandbox.json("analyze run:sims=0 --moves c3"), latest);

    let log = sandbox.log("train --run run --games 61");
    assert_eq!(log.matches("warning").count(), 3, "{log}");
    assert_eq!(sandbox.list("run/set-aside"), ["Copy of main-000001.h5"]);
    assert_eq!(sandbox.list("run/replay"), ["main-000000.h5", "main-000001.h5", "main-000002.h5"]);
    let games: Vec<_> = sandbox.read_json("run/metrics.jsonl").iter().map(|line| number(&line["games"])).collect();
    assert_eq!(games, [0.0, 30.0, 60.0, 61.0]);
}

#[test]
fn a_shard_that_has_been_overwritten_by_another_is_missed() {
    let sandbox = run_of_two_starts();
    sandbox.write("run/replay/main-000001.h5", sandbox.read("run/replay/main-000000.h5"));
    let log = sandbox.log("train --run run --games 61");
    assert!(log.contains("main-000001.h5 is a copy of") && log.contains("main-000001.h5 is missing"), "{log}");
}

#[test]
fn importing_more_does_not_make_a_copy_count() {
    let sandbox = Sandbox::with_run(30);
    sandbox.json("import run --run pupil");
    sandbox.write("pupil/replay/import-000000 (1).h5", sandbox.read("pupil/replay/import-000000.h5"));
    sandbox.write("pupil/replay/backup.h5", sandbox.read("pupil/replay/import-000000.h5"));
    std::fs::remove_file(sandbox.path("pupil/replay/imports.json")).unwrap();
    sandbox.json("import run --run pupil");
    assert_eq!(sandbox.list("pupil/replay"), ["import-000000.h5", "imports.json"]);
}

#[test]
fn an_imported_shard_counts_once_and_its_loss_is_told() {
    let sandbox = Sandbox::with_run(30);
    let games = sandbox.last_json("import run --run pupil")["games"].clone();
    for name in ["Copy of import-000000.h5", "import-000000.sync-conflict-1.h5"] {
        sandbox.write(&format!("pupil/replay/{name}"), sandbox.read("pupil/replay/import-000000.h5"));
    }
    let train = format!("train --run pupil {TINY} --device cpu --set records.validation_share=0");
    let summary = sandbox.last_json(&format!("{train} --epochs 1"));
    assert_eq!((number(&summary["imported_games"]), &summary["games"]), (number(&games), &0.into()));

    std::fs::remove_file(sandbox.path("pupil/replay/import-000000.h5")).unwrap();
    sandbox.refuses(&format!("{train} --epochs 2"), "import-000000.h5 is missing");
}

#[test]
fn a_run_says_when_it_has_not_trained_and_clears_away_unfinished_files() {
    let sandbox = Sandbox::new();
    let output =
        sandbox.command(&format!("train --run run {TINY} --device cpu --games 1 --set train.batch_size=999")).output();
    let output = output.unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("no training step"));
    assert!(succeeded(output).starts_with(b"Ended without training"));

    let leftovers = ["plots", "tensorboard", "workers", "workers/inbox"].map(|folder| {
        std::fs::create_dir_all(sandbox.path("run").join(folder)).unwrap();
        format!("run/{folder}/.tmpAb3dEf.tmp")
    });
    leftovers.iter().for_each(|name| sandbox.write(name, "half"));
    sandbox.json("train --run run --games 2");
    assert!(leftovers.iter().all(|name| !sandbox.path(name).exists()));
}

#[cfg(unix)]
#[test]
fn a_control_character_does_not_get_into_a_chart() {
    let sandbox = Sandbox::with_run(10);
    std::fs::rename(sandbox.path("run"), sandbox.path("a\u{1b}b")).unwrap();
    sandbox.text("plot a\u{1b}b --out charts");
    let svg = String::from_utf8(sandbox.read("charts/strength.svg")).unwrap();
    assert!(svg.contains("a b") && !svg.contains('\u{1b}'));
}

#[test]
fn a_newer_checkpoint_or_the_only_one_is_left_where_it_is() {
    let sandbox = run_of_two_starts();
    alter(&sandbox, "run/checkpoints/000002.safetensors", |bytes| {
        let key = br#"format_version\":"#;
        let at = bytes.windows(key.len()).position(|window| window == key).unwrap();
        bytes[at + key.len()] = b'9';
    });
    sandbox.refuses("train --run run --games 70", "upgrade zerokiln");
    let only = Sandbox::with_run(0);
    alter(&only, "run/checkpoints/000000.safetensors", halve);
    only.refuses("train --run run --games 70", "No earlier checkpoint is whole");
    assert!(!sandbox.path("run/set-aside").exists() && !only.path("run/set-aside").exists());
}

#[test]
fn a_damaged_import_is_made_whole_by_importing_again() {
    let sandbox = Sandbox::with_run(30);
    let games = sandbox.last_json("import run --run pupil")["games"].clone();
    alter(&sandbox, "pupil/replay/import-000000.h5", flip_middle);
    assert_eq!(sandbox.last_json("import run --run pupil")["games"], games);
    assert_eq!(sandbox.list("pupil/set-aside"), ["import-000000.h5"]);
}

#[test]
fn a_file_that_breaks_off_does_not_stop_the_import_of_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.pgn.gz", b"\x1f\x8b\x08");
    sandbox.write("whole.pgn", "1. e4 1-0");
    sandbox.refuses("import cut.pgn.gz whole.pgn --run run", "cannot read cut.pgn.gz");
    assert_eq!(sandbox.last_json("import whole.pgn --run run")["reasons"]["duplicate"], 1);
}

#[test]
fn retention_thins_checkpoints_and_shards_and_the_run_still_continues() {
    let sandbox = Sandbox::new();
    let keep = "--set retention.checkpoints=5 --set retention.drop_shards=true --set replay.max_window=500";
    sandbox.json(&format!("train --run run {TINY} --device cpu --games 600 --set evaluation.every_games=20 {keep}"));
    let checkpoints = sandbox.list("run/checkpoints");
    assert_eq!((checkpoints.len(), checkpoints[0].as_str()), (5, "000000.safetensors"));
    let (lines, shards) = (sandbox.read_json("run/metrics.jsonl").len(), sandbox.list("run/replay"));
    assert!(lines > 10 && shards.len() < 7, "{lines}: {shards:?}");

    assert!(!sandbox.log("train --run run --games 610").contains("warning"));
    let last = sandbox.read_json("run/metrics.jsonl").pop().unwrap();
    assert!(last["games"] == 610 && number(&last["window"]) >= 500.0);
    assert_eq!(sandbox.json("inspect kernels run").len(), 5);

    alter(&sandbox, &format!("run/checkpoints/{}", sandbox.list("run/checkpoints")[4]), halve);
    assert!(!sandbox.log("train --run run").contains("is missing"), "the checkpoint before has kept its window");
}

/// The program under a limit that the shell sets, such as `-v 1000000`.
#[cfg(target_os = "linux")]
fn limited(sandbox: &Sandbox, limit: &str, arguments: &str) -> std::process::Output {
    let script = format!("ulimit {limit}; exec \"$0\" {arguments}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_zerokiln")]).current_dir(sandbox.path("")).output().unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_ends_the_run_with_the_cause_and_the_same_command_continues() {
    let sandbox = Sandbox::with_run(30);
    let output = limited(&sandbox, "-f 16", "train --run run --games 60");
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("cannot write run/"), "{message}");
    assert!(message.contains("can continue from run/checkpoints/000001.safetensors"), "{message}");
    assert!(!sandbox.log("train --run run --games 60").contains("warning"));
    assert_eq!(sandbox.read_json("run/metrics.jsonl").last().unwrap()["games"], 60);
}

#[cfg(target_os = "linux")]
#[test]
fn what_is_beyond_the_limits_is_refused_in_little_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("deep.toml", format!("seed = {}", "[".repeat(100_000)));
    sandbox.write("deep.jsonl", "[".repeat(100_000));
    sandbox.write("deep.sgf", "(".repeat(1_000_000));
    std::fs::File::create(sandbox.path("huge.safetensors")).unwrap().set_len(9 << 30).unwrap();
    for (arguments, expected) in [
        ("show --game gomoku:size=100000 --moves a1", "from 3 to 21"),
        ("train --set network.blocks=100000", "from 0 to 64"),
        (
            "train twixt24 --set network.heads=dense --set network.channels=512 --set network.value_units=1024 --set network.blocks=64",
            "weights on this board",
        ),
        (
            "train gomoku15 --set network.channels=512 --set network.blocks=64 --set train.batch_size=16384",
            "GB of activations",
        ),
        ("train --set search.simulations=100000 --set selfplay.games_in_flight=65536", "GB of trees"),
        ("train --threads 100000", "1024"),
        ("train --threads 9 --set selfplay.games_per_thread=8192 --set selfplay.cache_mb=0", "73728 games in flight"),
        ("analyze gomoku9:sims=99999999999 --moves e5", "from 0 to 100000"),
        ("train /dev/zero", "larger than the limit"),
        ("export /dev/zero --out a.onnx", "not a regular file"),
        ("export huge.safetensors --out a.onnx", "larger than the limit"),
        ("show /dev/zero", "more than 4 MB"),
        ("train deep.toml", "not valid TOML"),
        ("show deep.jsonl", "recursion limit"),
        ("show deep.sgf", "closing `)`"),
    ] {
        let threads = if arguments.contains("--threads") { "" } else { "--threads 1" };
        let output = limited(&sandbox, "-v 500000", &format!("{arguments} {threads}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(expected), "{arguments}: {message}");
    }
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn untidy_files_in_an_odd_folder_mean_what_clean_ones_do() {
    let study = "seeds = 1\ngames = 4\nbase = 'base.toml'\n[vary]\ntrain.replay_ratio = [1, 2]\n";
    let base = "game = 'gomoku:size=5,row=4'\ndevice = 'cpu'\n[network]\nblocks = 0\n[train]\noptimiser = 'adamw'\n";
    let puzzles = "{\"game\": \"gomoku:size=9\", \"moves\": [\"a1\", \"e5\"], \"best\": [\"b2\", \"f5\"]}\n";
    let sandbox = Sandbox::new();
    let results = ["clean", "é ü's"].map(|folder| {
        std::fs::create_dir(sandbox.path(folder)).unwrap();
        for (name, text) in [("study.toml", study), ("base.toml", base), ("puzzles.JSONL", puzzles)] {
            let shouted = text.trim_end().to_uppercase().replace("BASE.TOML", "base.toml");
            let untidy = format!("\u{feff}\r\n{}", shouted.replace('\n', "\r\n\r\n"));
            sandbox.write(&format!("{folder}/{name}"), if folder == "clean" { text } else { &untidy });
        }
        let commands = [
            format!("ablate \"{folder}/study.toml\" --run \"{folder}/out\""),
            format!("puzzles gomoku9:sims=0 \"{folder}/puzzles.JSONL\""),
        ];
        let [study, puzzles] = commands.map(|command| sandbox.json(&command));
        (study, puzzles[0]["solved"].clone())
    });
    assert_eq!(results[0], results[1]);
}

#[test]
fn another_programs_folder_is_left_alone() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("app")).unwrap();
    sandbox.write("app/manifest.json", r#"{"name": "an app"}"#);
    sandbox.write("study.toml", "games = 1\n[variants.a]");
    sandbox.write("game.jsonl", r#"{"game": "connect4", "moves": ["1"], "declared": "draw"}"#);
    for command in ["ablate study.toml --run app", "train --run app", "import game.jsonl --run app", "worker app"] {
        sandbox.refuses(command, "app holds files but no");
    }
    assert_eq!((sandbox.list("app").len(), sandbox.read("app/manifest.json").len()), (1, 18));

    std::fs::create_dir_all(sandbox.path("project/checkpoints")).unwrap();
    let files = ["config.toml", ".lock", "games.png"].map(|name| format!("project/{name}"));
    files.iter().for_each(|name| sandbox.write(name, "mine"));
    sandbox.refuses("train gomoku9 --run project --games 0", "project holds files but no run");
    sandbox.json(&format!("train --run run {TINY} --device cpu --games 0"));
    sandbox.refuses("plot run --out project", "games.png is not one of this program's charts");
    assert!(files.iter().all(|name| sandbox.read(name) == b"mine"));
}

#[test]
fn quiet_and_verbose_change_what_is_said_but_not_the_runs_log() {
    let sandbox = Sandbox::new();
    let quiet = sandbox.command(&format!("train --run run {TINY} --device cpu --games 10 -q")).output().unwrap();
    assert!(quiet.stderr.is_empty() && succeeded(quiet).starts_with(b"Finished"));
    assert!(sandbox.log("train --run run --games 20 -v").contains("round ends at"));
    assert!(sandbox.log("train --run run --games 30 --from gomoku9 -q").starts_with("warning: the run continues"));
    let log = String::from_utf8(sandbox.read("run/log.txt")).unwrap();
    let count = |text| log.matches(text).count();
    assert_eq!(
        [" start at ", " checkpoint ", " finished at ", "warning: ", "round"].map(count),
        [3, 4, 3, 1, 0],
        "{log}"
    );
}
