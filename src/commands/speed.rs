//! `zerokiln speed`

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::{Context, Report};
use crate::config::{Config, Setting};
use crate::device::placement::Placement;
use crate::device::speed::{self, Speed};
use crate::nn::Model;
use crate::{Result, threads};

/// Measure how fast this machine infers, trains and plays
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln speed --game gomoku:size=15 --blocks 6 --channels 64 --threads 1")]
pub struct Request {
    /// The game [default: gomoku:size=9]
    #[arg(long)]
    game: Option<String>,
    /// The network's residual blocks [default: 4]
    #[arg(long, value_name = "B")]
    blocks: Option<u32>,
    /// The network's channels [default: 32]
    #[arg(long, value_name = "C")]
    channels: Option<u32>,
    /// A TOML file or a preset whose sizes to time, such as gomoku15-gpu [default: gomoku9]
    #[arg(long)]
    config: Option<PathBuf>,
    /// Change a key of the config, such as selfplay.precision=f32; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    #[serde(default)]
    set: Vec<String>,
}

#[derive(Serialize)]
pub struct Timing<'a> {
    #[serde(flatten)]
    pub speed: Speed,
    game: &'a str,
    blocks: usize,
    channels: usize,
    threads: usize,
    device: String,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let flags = [
        request.game.as_deref().map(|game| Setting::new("game", game, "--game")),
        request.blocks.map(|blocks| Setting::new("network.blocks", blocks, "--blocks")),
        request.channels.map(|channels| Setting::new("network.channels", channels, "--channels")),
        context.options.device_setting(),
        context.options.threads_setting(),
    ];
    let base = match &request.config {
        Some(name) => Config::builder().load(name),
        None => Config::builder().set("network.blocks", 4).set("network.channels", 32),
    };
    let builder = base.set("selfplay.cache_mb", 0).assign(&request.set)?.layer(flags.into_iter().flatten());
    let config = builder.build(&context.registry)?;
    threads::in_pool(config.threads, || time(&config, context))
}

fn time(config: &Config, context: &Context<'_>) -> Result<()> {
    let model = Model::random(&context.registry.rules(&config.game)?, &config.network, context.seed());
    let placement = Placement::of_trainer(config, &model, false, &mut |error| context.warn(error))?;
    let device = &placement.device;
    let (game, blocks, channels, threads) =
        (&config.game, config.network.blocks, config.network.channels, rayon::current_num_threads());
    context.note(format!("Timing {game}: network {blocks}×{channels}, device {device}, threads {threads}"));
    let speed = speed::measure(config, &model, &placement)?;
    context.report(Report::Speed(&Timing { speed, game, blocks, channels, threads, device: device.to_string() }))
}
