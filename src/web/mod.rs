//! The server behind the page in `web/`. It adds runs, models and background searches to what [`Page`] answers.

mod favourites;
mod http;
mod library;
mod listener;
mod runs;
mod searches;
pub mod serve;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use self::favourites::Favourite;
use self::http::Reply;
use self::library::{Kind, Library};
use self::searches::Searches;
use crate::config::{Config, DeviceChoice, presets};
use crate::game::{Registry, Rules};
use crate::page::{Catalogue, Page, parse};
use crate::player::{Opened, built_in_names, is_built_in};
use crate::search::SearchConfig;
use crate::{Model, Result};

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

    fn answer(&self, route: &str, body: &[u8]) -> Result<Reply> {
        let page = Page { registry: &self.registry, catalogue: self };
        Ok(Reply::Json(match route {
            "search" => self.searches.begin(page.prepare_search(body)?)?,
            "search/poll" => self.searches.poll(&parse(body)?)?,
            "search/stop" => self.searches.stop(&parse(body)?),
            "runs" => self.runs(),
            "run" => self.run(&parse(body)?)?,
            "run/games" => self.recent_games(&parse(body)?)?,
            "run/pin" => self.pin(&parse(body)?)?,
            "study" => self.study(&parse(body)?)?,
            "kernels" => return self.kernels(&parse(body)?).map(Reply::Png),
            _ => return self.answer_about_games(page, route, body),
        }))
    }

    fn answer_about_games(&self, page: Page<'_>, route: &str, body: &[u8]) -> Result<Reply> {
        let _permit = Page::thinks_on(route).then(|| self.searches.admit()).transpose()?;
        let (_, rng) = self.searches.draw();
        let Some(mut answer) = page.answer(route, body, rng)? else { return Ok(Reply::NotFound) };
        if route == "setup" {
            answer["has_runs"] = json!(true);
            answer["train"] = json!(self.library.train_command());
        }
        Ok(Reply::Json(answer))
    }
}

impl Catalogue for Site {
    fn games(&self) -> Vec<Rules> {
        let small = |name: &str| presets::first_of(name).and_then(|(_, game)| self.registry.rules(&game).ok());
        self.registry.names().filter_map(|name| small(name).or_else(|| self.registry.rules(name).ok())).collect()
    }

    fn model_names(&self) -> Vec<String> {
        let served = self.library.entries().into_iter().filter(|entry| entry.kind != Kind::Study);
        let built_in = built_in_names(&self.registry).map(str::to_owned);
        built_in.chain(served.map(|entry| self.library.name_of(&entry.path))).collect()
    }

    fn model(&self, name: &str) -> Result<Opened> {
        self.library.model(name)
    }

    /// A run that has no checkpoint yet is left out.
    fn favourites(&self) -> Vec<(String, Arc<Model>)> {
        let read = |favourite: &Favourite| Some((favourite.name.clone(), favourite.model(&self.library).ok()?));
        self.favourites.iter().filter_map(read).collect()
    }

    fn self_play_search(&self, rules: &Rules) -> Result<SearchConfig> {
        Ok(Config::of_game(rules, &self.registry)?.search)
    }
}
