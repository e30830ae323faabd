//! `zerokiln export`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::{Context, Report, refuse_to_overwrite};
use crate::player::{is_built_in, load_model};
use crate::store::RunFolder;
use crate::{Dataset, Error, Model, PlayerString, Result, Run, Stop, bundle, store};

/// What an exported player calls a model that is not built in.
const BOT: &str = "bot";

/// Write a bot as a web page or as WebAssembly, a model, or a run's training samples, as one file
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(
    after_help = "Examples:\n  zerokiln export runs/gomoku9 --out bot.html\n  zerokiln export runs/gomoku9 --out gomoku9.onnx\n  \
                        zerokiln export runs/gomoku9 --format npz --out samples.npz"
)]
pub struct Request {
    /// A run's folder, for its latest checkpoint or its samples, a .safetensors file or a built-in model
    #[arg(value_name = "MODEL_OR_RUN")]
    model: PathBuf,
    /// The file's format [default: that of FILE's extension, or safetensors if it has none]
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
    #[serde(default)]
    no_augment: bool,
    /// Replace the file if it exists
    #[arg(long)]
    #[serde(default)]
    force: bool,
}

#[derive(Clone, Copy, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Format {
    Html,
    Wasm,
    Onnx,
    Safetensors,
    Npz,
}

impl Format {
    /// Refuses a name that promises a format which the program does not write.
    fn for_file(path: &Path) -> Result<Self> {
        let Some(extension) = path.extension().map(|text| text.to_string_lossy()) else { return Ok(Self::Safetensors) };
        Self::from_str(&extension, true).map_err(|_| {
            Error::input(format!(
                "{}: there is no format .{extension}; end the name in .html, .wasm, .safetensors, .onnx or .npz, or give --format",
                path.display()
            ))
        })
    }
}

#[derive(Serialize)]
pub struct Exported {
    pub file: String,
    game: String,
    /// The samples of an npz file.
    #[serde(skip_serializing_if = "Option::is_none")]
    positions: Option<usize>,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let out = &request.out;
    refuse_to_overwrite(out, request.force)?;
    let create_folder = || out.parent().map_or(Ok(()), store::create_folder);
    let file = out.display().to_string();
    let format = request.format.map_or_else(|| Format::for_file(out), Ok)?;
    // A signal that simply ended the program would leave the unfinished file behind.
    let stop = context.caller.watch_for_interruption()?;
    let exported = match format {
        Format::Npz => {
            let (game, dataset) = read_samples(request, &stop, context)?;
            create_folder()?;
            dataset.save_npz(out, &stop)?;
            Exported { file, game, positions: Some(dataset.len()) }
        }
        format => {
            let model = read_model(request, context)?;
            stop.check()?;
            create_folder()?;
            match format {
                Format::Html => {
                    let page = bundle::page_around(&bot_module(request, &model, context)?, &model.rules().title())?;
                    store::write_atomically(out, page.as_bytes())?;
                }
                Format::Wasm => store::write_atomically(out, &bot_module(request, &model, context)?)?,
                Format::Onnx => model.save_onnx(out)?,
                _ => model.save(out)?,
            }
            Exported { file, game: model.rules().name(), positions: None }
        }
    };
    context.report(Report::Exported(&exported))
}

fn read_model(request: &Request, context: &Context<'_>) -> Result<Model> {
    if request.no_augment {
        return Err(Error::input("--no-augment is for the samples of --format npz"));
    }
    if !request.model.exists()
        && PlayerString::parse(&request.model.to_string_lossy()).is_ok_and(|text| text.has_options())
    {
        return Err(Error::input("a model is exported without options; a page and a request can set them later"));
    }
    let (model, source) = load_model(&request.model, &context.registry)?;
    context.note(format!("Loaded {source} ({})", model.rules().name()));
    match &request.game {
        Some(game) => model.for_game(&context.registry.rules(game)?),
        None => Ok(model),
    }
}

/// The WebAssembly module that plays by a `model`.
fn bot_module(request: &Request, model: &Model, context: &Context<'_>) -> Result<Vec<u8>> {
    let game = model.rules().name();
    let player = match bundle::shipped_player(model.rules())? {
        Some(player) => player,
        // Only Python's package has a launcher, and any game that it adds is one in Python.
        None if context.launcher.is_some() => {
            return Err(Error::input(format!(
                "the rules of {game} run in Python, which a page or a WebAssembly module does not hold; export the \
                 network as .onnx, or write the game in Rust"
            )));
        }
        None => bundle::build_player(&game)?,
    };
    let name = request.model.to_str().filter(|_| is_built_in(&request.model, &context.registry));
    bundle::bot_module(&player, model, name.unwrap_or(BOT), &context.registry)
}

/// With the GAME string of their run.
fn read_samples(request: &Request, stop: &Stop, context: &Context<'_>) -> Result<(String, Dataset)> {
    let source = request.model.display();
    if !RunFolder::new(&request.model).holds_run() {
        return Err(Error::input(format!("{source} is not a run's folder, and only that has samples for an npz file")));
    }
    let run = Run::open(&request.model, &context.registry)?;
    let game = run.rules().name();
    if context.game(request.game.as_deref(), None)?.is_some_and(|wanted| wanted.name() != game) {
        return Err(Error::input(format!("{source} has samples of {game} only")));
    }
    run.losses()?.into_iter().for_each(|loss| context.warn(loss));
    let dataset = run.dataset(stop)?.augmented(!request.no_augment).seed(context.seed());
    context.note(format!("Read {} positions of {game}", dataset.len()));
    Ok((game, dataset))
}
