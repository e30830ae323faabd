//! `zerokiln speed`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::output::{note, print, print_json_of_both};
use super::{Context, in_pool};
use crate::Result;
use crate::config::{Config, ConfigBuilder, Setting};
use crate::nn::Model;
use crate::pipeline::placement::Placement;
use crate::pipeline::speed;

/// Measure how fast this machine infers, trains and plays
#[derive(Args)]
#[command(after_help = "Example: zerokiln speed --game gomoku:size=15 --blocks 6 --channels 64 --threads 1")]
pub struct Arguments {
    /// The game [default: gomoku:size=9]
    #[arg(long)]
    game: Option<String>,
    /// The network's residual blocks [default: 4]
    #[arg(long, value_name = "B")]
    blocks: Option<u32>,
    /// The network's channels [default: 32]
    #[arg(long, value_name = "C")]
    channels: Option<u32>,
    /// A TOML file or a preset whose final sizes to time, such as gomoku15-gpu [default: gomoku9]
    #[arg(long)]
    config: Option<PathBuf>,
    /// Change a key of the config, such as selfplay.precision=f32; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let flags = [
        arguments.game.as_deref().map(|game| Setting::new("game", game, "--game")),
        arguments.blocks.map(|blocks| Setting::new("network.blocks", blocks, "--blocks")),
        arguments.channels.map(|channels| Setting::new("network.channels", channels, "--channels")),
        context.common.device_setting(),
        context.common.threads_setting(),
    ];
    let base = arguments.config.iter().fold(Config::builder(), ConfigBuilder::load).set("selfplay.cache_mb", 0);
    let mut config = base.assign(&arguments.set)?.layer(flags.into_iter().flatten()).build(&context.registry)?;
    let largest = config.growth.largest(&config.network);
    if arguments.blocks.is_none() {
        config.network.blocks = largest.blocks;
    }
    if arguments.channels.is_none() {
        config.network.channels = largest.channels;
    }
    in_pool(config.threads, || time(&config, context))
}

fn time(config: &Config, context: &Context) -> Result<()> {
    let model = Model::random(&context.registry.rules(&config.game)?, &config.network, context.seed());
    let placement = Placement::of_trainer(config, &model, false, &mut |error| note(format!("warning: {error}")))?;
    let device = &placement.device;
    let (game, blocks, channels, threads) =
        (&config.game, config.network.blocks, config.network.channels, rayon::current_num_threads());
    note(format!("Timing {game}: network {blocks}×{channels}, device {device}, threads {threads}"));
    let speed = speed::measure(config, &model, &placement)?;
    if context.common.json {
        let device = device.to_string();
        let setting =
            json!({"game": game, "blocks": blocks, "channels": channels, "threads": threads, "device": device});
        return print_json_of_both(speed, setting);
    }
    print(format!(
        "Inference {:9.0} positions a second, in batches of {} in {}",
        speed.inference_per_s, speed.batch_size, speed.precision
    ))?;
    print(format!("          {:9.0} one at a time, on one thread in f32", speed.single_per_s))?;
    print(format!(
        "Training  {:9.0} positions a second, in batches of {} in {}",
        speed.training_per_s, speed.training_batch_size, speed.training_precision
    ))?;
    let share = 100.0 * speed.network_share;
    print(format!(
        "Self-play {:9.0} simulations a second, {share:.0}% of the time in the network",
        speed.simulations_per_s
    ))?;
    if let Some((per_batch, per_step)) = speed.launches_per_batch.zip(speed.launches_per_step) {
        print(format!("Launches  {per_batch:9} for a batch of inference, and {per_step} for a training step"))?;
    }
    print(format!(
        "Host      {:9.0} simulations a second on one thread, without the network",
        speed.host_simulations_per_s
    ))?;
    print(format!("          {:9.0} training samples a second", speed.host_samples_per_s))
}
