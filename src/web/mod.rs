//! The server behind the page in `web/`. It keeps no game: each request says which position it is about.

mod board;
mod favourites;
mod http;
mod library;
mod records;
mod runs;
mod searches;
pub mod serve;
mod thought;
mod trace;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use oxhttp::ListeningServer;
use serde::de::DeserializeOwned;

use self::favourites::Favourite;
use self::http::Reply;
use self::library::Library;
use self::searches::Searches;
use crate::config::DeviceChoice;
use crate::game::Registry;
use crate::player::is_built_in;
use crate::{Error, Result};

/// A browser keeps up to six open for each profile.
const MAX_CONNECTIONS: usize = 128;

/// A connection that is silent for this long is closed.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Site {
    registry: Arc<Registry>,
    library: Library,
    favourites: Vec<Favourite>,
    searches: Searches,
}

impl Site {
    /// A site that shows the runs, studies and models in and below the `roots`, and reads nothing else.
    /// The `favourites` are the MODELs that the user has named.
    pub fn new(
        registry: Arc<Registry>,
        roots: Vec<PathBuf>,
        favourites: &[PathBuf],
        device: DeviceChoice,
        seed: u64,
    ) -> Self {
        let library = Library::new(roots, device, Arc::clone(&registry));
        let name = |path: &PathBuf| {
            if is_built_in(path, &registry) {
                path.display().to_string()
            } else {
                library.name_of(&path.components().collect::<PathBuf>())
            }
        };
        let favourites = favourites.iter().map(name).map(Favourite::new).collect();
        Self { library, favourites, searches: Searches::new(seed), registry }
    }

    /// Begins to answer on the loopback interface. Port 0 is any free one. Only who has the `token` gets an answer.
    pub fn listen(self, port: u16, token: String) -> Result<(SocketAddr, ListeningServer)> {
        let taken = |error| Error::input(format!("cannot listen on port {port}: {error}; choose another with --port"));
        // The server cannot say which port it has been given.
        let address =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|probe| probe.local_addr()).map_err(taken)?;
        let server =
            oxhttp::Server::new(move |request| http::respond(request, &token, &|route, body| self.answer(route, body)));
        let server =
            server.bind(address).with_global_timeout(PATIENCE).with_max_concurrent_connections(MAX_CONNECTIONS);
        Ok((address, server.spawn().map_err(taken)?))
    }

    fn answer(&self, route: &str, body: &[u8]) -> Result<Reply> {
        Ok(Reply::Json(match route.split_once('/').unwrap_or((route, "")) {
            ("setup", "") => self.setup(),
            ("position", "") => self.position(&parse(body)?)?,
            ("options", "") => self.options(&parse(body)?)?,
            ("lines", "") => self.lines(&String::from_utf8_lossy(body))?,
            ("open", extension) => self.open(extension, body)?,
            ("save", "") => self.save(&String::from_utf8_lossy(body))?,
            ("evaluate", "") => self.evaluate(&parse(body)?)?,
            ("search", "") => self.search(&parse(body)?)?,
            ("search", "poll") => self.searches.poll(&parse(body)?)?,
            ("search", "stop") => self.searches.stop(&parse(body)?),
            ("search", "trace") => self.trace(&parse(body)?)?,
            ("runs", "") => self.runs(),
            ("run", "") => self.run(&parse(body)?)?,
            ("run", "games") => self.recent_games(&parse(body)?)?,
            ("run", "pin") => self.pin(&parse(body)?)?,
            ("study", "") => self.study(&parse(body)?)?,
            ("kernels", "") => return self.kernels(&parse(body)?).map(Reply::Png),
            _ => return Ok(Reply::NotFound),
        }))
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| Error::input(format!("the request is malformed: {error}")))
}
