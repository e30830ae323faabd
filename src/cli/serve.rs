//! `zerokiln serve`

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde_json::json;

use super::Context;
use super::output::{note, print};
use crate::player::is_built_in;
use crate::web::Site;
use crate::{Error, Result};

/// Play in the browser, and watch runs and studies as they train
#[derive(Args)]
#[command(after_help = "Example: zerokiln serve runs --port 8080")]
pub struct Arguments {
    /// Runs, studies, models, or folders that hold them; nothing else is read [default: runs]
    #[arg(value_name = "RUN_OR_MODEL")]
    paths: Vec<PathBuf>,
    /// The port on 127.0.0.1; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 8765)]
    port: u16,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    // The built-in models are always there.
    let mut roots: Vec<_> = arguments.paths.iter().filter(|path| !is_built_in(path)).cloned().collect();
    roots.iter().try_for_each(|root| root.metadata().map(drop).map_err(|error| Error::unreadable(root, error)))?;
    if arguments.paths.is_empty() {
        roots.push("runs".into());
    }
    // Each search has a thread of its own, and those share the global pool.
    rayon::ThreadPoolBuilder::new().num_threads(context.common.threads.unwrap_or(0)).build_global().ok();
    let site =
        Site::new(Arc::clone(&context.registry), roots, context.common.device.unwrap_or_default(), context.seed());
    let (address, server) = site.listen(arguments.port)?;
    let url = format!("http://{address}");
    note("Open this address in a browser. Ctrl-C stops the server.".to_owned());
    print(if context.common.json { json!({"url": url}).to_string() } else { url })?;
    if context.is_called() {
        return Ok(());
    }
    server.join().map_err(Error::failure)
}
