//! Runs the program as a user would, in a folder of its own.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// Settings under which a run takes a second.
pub const TINY: &str = "--set game=gomoku:size=6,row=4 --set network.blocks=1 --set network.channels=8 \
                        --set train.batch_size=32 --set selfplay.round_evaluations=500 \
                        --set selfplay.games_per_thread=8 --set evaluation.every_share=1 --threads 2";

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox with a tiny run in `run`.
    pub fn with_run(games: u32) -> Self {
        let sandbox = Self::new();
        sandbox.json(&format!("train --run run {TINY} --device cpu --games {games}"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> Vec<Value> {
        json_lines(&self.read(name))
    }

    /// The sorted names in a folder.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The program with `arguments`, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zerokiln"));
        command.args(shell_words::split(arguments).unwrap()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn text(&self, arguments: &str) -> String {
        self.talk(arguments, "")
    }

    #[track_caller]
    pub fn talk(&self, arguments: &str, input: &str) -> String {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        String::from_utf8(succeeded(child.wait_with_output().unwrap())).unwrap()
    }

    /// What a command that succeeds says on standard error.
    #[track_caller]
    pub fn log(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        succeeded(output);
        log
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Vec<Value> {
        json_lines(self.text(&format!("{arguments} --json")).as_bytes())
    }

    #[track_caller]
    pub fn last_json(&self, arguments: &str) -> Value {
        self.json(arguments).pop().unwrap()
    }

    /// Asserts that the program exits with status 2 and a message that contains `expected`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, expected: &str) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains(expected),
            "{arguments}: {}: {message}",
            output.status
        );
    }
}

#[track_caller]
pub fn succeeded(output: Output) -> Vec<u8> {
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn json_lines(bytes: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(bytes).into_iter().map(Result::unwrap).collect()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

pub fn strings(value: &Value) -> Vec<&str> {
    value.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}
