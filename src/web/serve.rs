//! `zerokiln serve`

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Deserialize;

use super::listener::{Handler, Listener};
use super::{Site, http};
use crate::commands::{Context, Report, Server, Serving};
use crate::player::is_built_in;
use crate::store::RunFolder;
use crate::{Error, Result};

const PORT: u16 = 8765;

/// Keeps the address the same from one start to the next. Unlike an option, it is hidden from other users.
const TOKEN_VARIABLE: &str = "ZEROKILN_TOKEN";

/// Play in the browser, and watch runs and studies as they train
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln serve runs --port 8080")]
pub struct Request {
    /// Runs, studies, models, or folders that hold them; nothing else is read [default: runs]
    #[arg(value_name = "RUN_OR_MODEL")]
    #[serde(default)]
    paths: Vec<PathBuf>,
    /// The port on 127.0.0.1; 0 takes any free one [default: 8765]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    // The built-in models are always there.
    let mut roots: Vec<_> =
        request.paths.iter().filter(|path| !is_built_in(path, &context.registry)).cloned().collect();
    roots.iter().try_for_each(|root| root.metadata().map(drop).map_err(|error| Error::unreadable(root, error)))?;
    if request.paths.is_empty() {
        roots.push("runs".into());
    }
    // Each search has a thread of its own, and those share the global pool.
    rayon::ThreadPoolBuilder::new().num_threads(context.options.threads()).build_global().ok();
    let is_model =
        |path: &&PathBuf| is_built_in(path, &context.registry) || path.is_file() || RunFolder::new(path).holds_run();
    let favourites: Vec<_> = request.paths.iter().filter(is_model).cloned().collect();
    let device = context.options.device.unwrap_or_default();
    let site = Site::new(Arc::clone(&context.registry), roots, &favourites, device, context.seed());
    let token = token()?;
    let port = request.port.unwrap_or(PORT);
    let taken = |error| Error::input(format!("cannot listen on port {port}: {error}; choose another with --port"));
    let listener = Listener::bind(port).map_err(taken)?;
    let url = format!("http://{}/{token}", listener.address().map_err(taken)?);

    let handler: Handler =
        Arc::new(move |request| http::respond(request, &token, &|route, body| site.answer(route, body)));
    let server = Server::spawn(move |stop| listener.serve(&handler, &stop));
    if context.caller.is_whole_process() {
        context.note("Open this address in a browser. Ctrl-C stops the server.");
    }
    context.report(Report::Serving(&Serving { url }))?;
    context.caller.look_after(server);
    Ok(())
}

fn token() -> Result<String> {
    let token = std::env::var(TOKEN_VARIABLE).unwrap_or_else(|_| format!("token-{:032x}", rand::random::<u128>()));
    if token.is_empty() || !token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(Error::input(format!("{TOKEN_VARIABLE} must consist of letters, digits, `-` and `_`")));
    }
    Ok(token)
}
