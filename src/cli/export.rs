//! `zerokiln export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::Context;
use super::output::{note, print};
use crate::nn::ModelFile;
use crate::nn::file::Tensors;
use crate::player::load_model;
use crate::{Error, Result, store};

/// Write a model as one self-describing file
#[derive(Args)]
#[command(after_help = "Example: zerokiln export runs/gomoku9 --format safetensors --out gomoku9.safetensors")]
pub struct Arguments {
    /// A run's folder, for its latest checkpoint, a .safetensors file or a built-in model
    model: PathBuf,
    /// The file's format
    #[arg(long, value_enum, default_value_t = Format::Safetensors)]
    format: Format,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Safetensors,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (file, source) = load_model(&arguments.model, &context.registry)?;
    let (game, out) = (file.model.rules().name(), arguments.out.display().to_string());
    note(format!("Loaded {source} ({game})"));
    if arguments.out.exists() && !arguments.force {
        return Err(Error::input(format!("{out} exists; add --force to replace it")));
    }
    arguments.out.parent().map_or(Ok(()), store::create_folder)?;
    match arguments.format {
        Format::Safetensors => ModelFile { extras: Tensors::new(), run: None, ..file }.write(&arguments.out)?,
    }
    print(if context.common.json { json!({"file": out, "game": game}).to_string() } else { out })
}
