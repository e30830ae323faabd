//! `zerokiln export`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::json;

use super::output::{note, print, warn};
use super::{Context, refuse_to_overwrite};
use crate::player::load_model;
use crate::store::RunFolder;
use crate::{Dataset, Error, Model, Result, Run, store};

/// Write a model, or a run's training samples, as one file
#[derive(Args)]
#[command(after_help = "Examples:\n  zerokiln export runs/gomoku9 --format onnx --out gomoku9.onnx\n  \
                        zerokiln export runs/gomoku9 --format npz --out samples.npz")]
pub struct Arguments {
    /// A run's folder, for its latest checkpoint or its samples, a .safetensors file or a built-in model
    #[arg(value_name = "MODEL_OR_RUN")]
    model: PathBuf,
    /// The file's format [default: onnx or npz if FILE ends so, else safetensors]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Write the model for another board or rule, such as gomoku:size=19
    #[arg(long)]
    game: Option<String>,
    /// Write the samples as they were played, and not turned or mirrored at random
    #[arg(long)]
    no_augment: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Onnx,
    Safetensors,
    Npz,
}

impl Format {
    /// Warns of a name that promises another format than the file gets.
    fn for_file(path: &Path) -> Self {
        let Some(extension) = path.extension().map(|text| text.to_string_lossy()) else { return Self::Safetensors };
        Self::from_str(&extension, true).unwrap_or_else(|_| {
            warn(format!(
                "{} is written as safetensors, not as .{extension}; --format chooses among safetensors, onnx and npz",
                path.display()
            ));
            Self::Safetensors
        })
    }
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let out = &arguments.out;
    refuse_to_overwrite(out, arguments.force)?;
    let create_folder = || out.parent().map_or(Ok(()), store::create_folder);
    let mut line = json!({"file": out.display().to_string()});
    match arguments.format.unwrap_or_else(|| Format::for_file(out)) {
        Format::Npz => {
            let (game, dataset) = read_samples(arguments, context)?;
            create_folder()?;
            dataset.save_npz(out, &context.stop())?;
            line["game"] = game.into();
            line["positions"] = dataset.len().into();
        }
        format => {
            let model = read_model(arguments, context)?;
            create_folder()?;
            if matches!(format, Format::Onnx) { model.save_onnx(out) } else { model.save(out) }?;
            line["game"] = model.rules().name().into();
        }
    }
    print(if context.common.json { line.to_string() } else { out.display().to_string() })
}

fn read_model(arguments: &Arguments, context: &Context) -> Result<Model> {
    if arguments.no_augment {
        return Err(Error::input("--no-augment is for the samples of --format npz"));
    }
    let (model, source) = load_model(&arguments.model, &context.registry)?;
    note(format!("Loaded {source} ({})", model.rules().name()));
    match &arguments.game {
        Some(game) => model.for_game(&context.registry.rules(game)?),
        None => Ok(model),
    }
}

/// With the GAME string of their run.
fn read_samples(arguments: &Arguments, context: &Context) -> Result<(String, Dataset)> {
    let source = arguments.model.display();
    if !RunFolder::new(&arguments.model).holds_run() {
        return Err(Error::input(format!("{source} is not a run's folder, and only that has samples for an npz file")));
    }
    let run = Run::open(&arguments.model, &context.registry)?;
    let game = run.rules().name();
    if context.game(arguments.game.as_deref(), None)?.is_some_and(|wanted| wanted.name() != game) {
        return Err(Error::input(format!("{source} has samples of {game} only")));
    }
    let dataset = run.dataset(&context.stop())?.augmented(!arguments.no_augment).seed(context.seed());
    note(format!("Read {} positions of {game}", dataset.len()));
    Ok((game, dataset))
}
