//! `zerokiln export`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::json;

use super::output::{note, print, warn};
use super::{Context, refuse_to_overwrite};
use crate::player::load_model;
use crate::{Result, store};

/// Write a model as one self-describing file
#[derive(Args)]
#[command(after_help = "Example: zerokiln export runs/gomoku9 --format onnx --out gomoku9.onnx")]
pub struct Arguments {
    /// A run's folder, for its latest checkpoint, a .safetensors file or a built-in model
    model: PathBuf,
    /// The file's format [default: onnx if FILE ends in .onnx, else safetensors]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Onnx,
    Safetensors,
}

impl Format {
    /// Warns of a name that promises another format than the file gets.
    fn for_file(path: &Path) -> Self {
        let Some(extension) = path.extension().map(|text| text.to_string_lossy()) else { return Self::Safetensors };
        Self::from_str(&extension, true).unwrap_or_else(|_| {
            warn(format!(
                "{} is written as safetensors, not as .{extension}; --format chooses between safetensors and onnx",
                path.display()
            ));
            Self::Safetensors
        })
    }
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (model, source) = load_model(&arguments.model, &context.registry)?;
    let (game, out) = (model.rules().name(), arguments.out.display().to_string());
    note(format!("Loaded {source} ({game})"));
    refuse_to_overwrite(&arguments.out, arguments.force)?;
    arguments.out.parent().map_or(Ok(()), store::create_folder)?;
    match arguments.format.unwrap_or_else(|| Format::for_file(&arguments.out)) {
        Format::Onnx => model.save_onnx(&arguments.out)?,
        Format::Safetensors => model.save(&arguments.out)?,
    }
    print(if context.common.json { json!({"file": out, "game": game}).to_string() } else { out })
}
