//! Building a user's own program as a WebAssembly player, for a game that the shipped one does not know.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::{Error, Result, store};

const TARGET: &str = "wasm32-unknown-unknown";
const SETTINGS: &str = include_str!("player.toml");

/// One of Cargo's messages.
#[derive(Deserialize)]
struct Message {
    executable: Option<PathBuf>,
}

/// Builds the running program again, as WebAssembly. Only `cargo run` tells a program where its source is.
pub fn build_player(game: &str) -> Result<Vec<u8>> {
    let Some((cargo, package)) = env::var_os("CARGO").zip(env::var_os("CARGO_MANIFEST_DIR")) else {
        return Err(Error::input(format!(
            "the rules of {game} have to be built for the browser, so give this command to `cargo run --release --` in \
             the folder of their source"
        )));
    };
    let program = env::current_exe().map_err(Error::other)?;
    let is_example = program.parent().is_some_and(|folder| folder.ends_with("examples"));
    let settings = SETTINGS.lines().filter(|line| !line.starts_with('#'));
    let output = Command::new(cargo)
        .current_dir(&package)
        .env_remove("RUSTFLAGS")
        .args(["build", "--target", TARGET, "--profile", "player", "--message-format", "json-render-diagnostics"])
        .arg(if is_example { "--example" } else { "--bin" })
        .arg(program.file_stem().unwrap_or_default())
        .args(settings.flat_map(|setting| ["--config", setting]))
        .args(["--config", &hiding_of_folders(package.into())])
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| Error::failure(format!("cannot start Cargo: {error}")))?;

    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Message>();
    match messages.map_while(Result::ok).filter_map(|message| message.executable).last() {
        Some(module) if output.status.success() => store::read(&module),
        _ => Err(Error::failure(format!(
            "Cargo could not build {game} for the browser. It needs `rustup target add {TARGET}` once, and a program \
             that uses only `cli::run` and the items of zerokiln-core"
        ))),
    }
}

/// The setting that keeps this machine's folders, and with them the user's name, out of the messages of panics.
fn hiding_of_folders(package: PathBuf) -> String {
    let folders = [env::home_dir(), env::var_os("CARGO_HOME").map(PathBuf::from), Some(package)];
    let flags = folders.into_iter().flatten().map(|folder| format!("--remap-path-prefix={}=.", folder.display()));
    format!("target.{TARGET}.rustflags = {}", toml::Value::from(flags.collect::<Vec<_>>()))
}
