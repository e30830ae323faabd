//! What every command has at hand: the games, the common options, and whoever has called it.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use clap::Args;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Deserialize;

use super::fields::Bounded;
use super::wording::quoted;
use super::{Report, Server};
use crate::config::{Config, DeviceChoice, MAX_THREADS, Setting};
use crate::device::Device;
use crate::game::{Registry, Rules};
use crate::nn::{Backend, Model};
use crate::player::PlayerSpec;
use crate::{Bot, Result, Stop};

/// What a command says beside its results.
#[derive(Clone, PartialEq)]
pub enum Message {
    /// A line for `--verbose`.
    Detail(String),
    Note(String),
    Warning(String),
    /// A part of the work has failed, such as one run of a study.
    Failure(String),
}

/// The terminal, or a program that calls a command as a function.
pub trait Caller: Sync {
    fn report(&self, report: Report<'_>) -> Result<()>;

    fn tell(&self, message: Message);

    /// `None` if nobody would see a progress bar.
    fn progress_target(&self) -> Option<ProgressDrawTarget>;

    /// The stop of a command that has something to save.
    fn watch_for_interruption(&self) -> Result<Stop>;

    /// The stop of a command that has nothing to save. As a process it simply ends on a signal.
    fn stop(&self) -> Stop;

    /// Takes over a server that has begun to answer.
    fn look_after(&self, server: Server);

    /// Whether the process ends when the command returns.
    fn is_whole_process(&self) -> bool;
}

#[derive(Args, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommonOptions {
    /// The seed of every random choice [default: 1]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<Bounded<0, { i64::MAX }>>,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<Bounded<1, { MAX_THREADS as i64 }>>,
    /// Where the network runs: auto, cpu, gpu or gpu:N [default: auto]
    #[arg(long, global = true)]
    pub device: Option<DeviceChoice>,
}

impl CommonOptions {
    /// 0 stands for one on each core.
    pub fn threads(&self) -> usize {
        self.threads.map_or(0, Bounded::count)
    }

    pub fn seed_setting(&self) -> Option<Setting> {
        self.seed.map(|seed| Setting::new("seed", seed.get(), "--seed"))
    }

    pub fn device_setting(&self) -> Option<Setting> {
        self.device.map(|device| Setting::new("device", String::from(device), "--device"))
    }

    pub fn threads_setting(&self) -> Option<Setting> {
        self.threads.map(|threads| Setting::new("threads", threads.get(), "--threads"))
    }
}

pub struct Context<'a> {
    pub registry: Arc<Registry>,
    pub options: &'a CommonOptions,
    /// The words that start this program, if that takes more than this process's executable.
    pub launcher: Option<Vec<String>>,
    pub caller: &'a dyn Caller,
}

impl Context<'_> {
    pub fn report(&self, report: Report<'_>) -> Result<()> {
        self.caller.report(report)
    }

    pub fn detail(&self, text: impl Display) {
        self.caller.tell(Message::Detail(text.to_string()));
    }

    pub fn note(&self, text: impl Display) {
        self.caller.tell(Message::Note(text.to_string()));
    }

    pub fn warn(&self, warning: impl Display) {
        self.caller.tell(Message::Warning(warning.to_string()));
    }

    /// A bar that is hidden unless a person is watching.
    pub fn bar(&self, steps: u64) -> ProgressBar {
        const TEMPLATE: &str = "{bar:24.cyan/blue} {percent:>3}%  {wide_msg}";
        let Some(target) = self.caller.progress_target() else { return ProgressBar::hidden() };
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid").progress_chars("━╸─");
        ProgressBar::with_draw_target(Some(steps), target).with_style(style)
    }

    /// Takes the place of a bar in work whose end is not known.
    pub fn spinner(&self) -> ProgressBar {
        let target = self.caller.progress_target().unwrap_or_else(ProgressDrawTarget::hidden);
        ProgressBar::with_draw_target(None, target).with_style(ProgressStyle::default_spinner())
    }

    /// How a hint names this program. One with a game of its own is not `zerokiln`, which does not know that game.
    pub fn program(&self) -> String {
        let as_started = || std::env::args_os().take(1).map(|word| word.to_string_lossy().into_owned()).collect();
        let words: Vec<String> = self.launcher.clone().unwrap_or_else(as_started);
        match words.last().and_then(|word| Path::new(word).file_stem()) {
            Some(name) if name != "zerokiln" => words.iter().map(quoted).collect::<Vec<_>>().join(" "),
            _ => "zerokiln".to_owned(),
        }
    }

    pub fn seed(&self) -> u64 {
        self.options.seed.map_or(Config::general().seed, |seed| seed.get().unsigned_abs())
    }

    /// The seed that has been given, or else one that differs each time, for the dice of a game with a person.
    pub fn seed_for_dice(&self) -> u64 {
        self.options.seed.map_or_else(rand::random, |_| self.seed())
    }

    pub fn player(&self, text: &str) -> Result<PlayerSpec> {
        self.player_telling(text, &|message| self.caller.tell(message))
    }

    /// Reads a PLAYER string. Only `tell` hears what has been loaded, and of any trouble with the device.
    pub fn player_telling(&self, text: &str, tell: &dyn Fn(Message)) -> Result<PlayerSpec> {
        let open_device = |model: &Model| {
            let warn = |error: crate::Error| tell(Message::Warning(error.to_string()));
            Ok(Arc::new(Device::open(self.options.device.unwrap_or_default(), model, warn)?) as Arc<dyn Backend>)
        };
        PlayerSpec::parse(text, &self.registry, &open_device, &mut |loaded| tell(Message::Note(loaded)))
    }

    /// The player for a game, with a note if its model has learned other rules.
    pub fn bot(&self, spec: &PlayerSpec, rules: &Rules) -> Result<Bot> {
        let bot = Bot::new(spec, rules)?;
        self.note_caveat(spec, rules);
        Ok(bot)
    }

    pub fn note_caveat(&self, spec: &PlayerSpec, rules: &Rules) {
        if let Some(caveat) = spec.caveat(rules) {
            self.note(format!("Note: {caveat}"));
        }
    }

    /// The game that `--game` names, or else the one that a model was trained on, or else the program's only one.
    pub fn game(&self, option: Option<&str>, of_model: Option<&Rules>) -> Result<Option<Rules>> {
        let is_only = of_model.is_none() && self.registry.names().count() == 1;
        let option = option.or(is_only.then(|| self.registry.default_game()));
        Ok(option.map(|text| self.registry.rules(text)).transpose()?.or_else(|| of_model.cloned()))
    }

    pub fn default_game(&self) -> Result<Rules> {
        self.registry.rules(self.registry.default_game())
    }
}
