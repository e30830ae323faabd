//! Adapting a request's config to its machine, to the model that it starts from, and to the run that it continues.

use std::path::Path;

use super::start::Request;
use crate::config::recipe::{Machine, Pretrained};
use crate::config::{Config, Progress, Situation};
use crate::device::sizing::time_machine;
use crate::game::Rules;
use crate::nn::{Model, Origin};
use crate::run::checkpoint::Checkpoint;
use crate::run::starts::{Goal, StoredStart};
use crate::{Error, Result};

/// Whether the run will be on this machine, whose speed then sizes it.
#[derive(Clone, Copy, PartialEq)]
pub enum Venue {
    Here,
    Elsewhere,
}

/// What a dry run shows.
pub struct Preview {
    pub config: Config,
    /// The machine's speed, if it has been timed for the sizes.
    pub machine: Option<Machine>,
    /// Where the run stands, if it would be continued.
    pub progress: Option<Progress>,
    /// How the config differs from that of the run's last start.
    pub changes: Vec<String>,
}

/// What a run will train, and how.
pub struct Plan {
    pub config: Config,
    /// The weights with which it begins or goes on.
    pub model: Model,
    /// The checkpoint that its last one has to meet: where it began from a model, or was last extended.
    pub start_checkpoint: Option<usize>,
    /// The machine's speed, if it has been timed for the sizes.
    pub machine: Option<Machine>,
}

impl Plan {
    /// The plan of a checked `request` for a game with these `rules`. Its run may have a `last` checkpoint.
    pub fn new(request: &Request<'_>, rules: Rules, last: Option<&Checkpoint>, venue: Venue) -> Result<Self> {
        let planner = Planner { request, rules, venue };
        match last {
            Some(checkpoint) => {
                planner.continuation(checkpoint).map_err(|error| error.at(request.folder.path().display()))
            }
            None => planner.beginning(),
        }
    }
}

struct Planner<'a> {
    request: &'a Request<'a>,
    rules: Rules,
    venue: Venue,
}

impl Planner<'_> {
    fn beginning(&self) -> Result<Plan> {
        let Request { config, folder, from, registry, .. } = self.request;
        let load = |path| Model::load(path, registry).and_then(|model| model.for_game(&self.rules));
        let source = from.as_deref().map(load).transpose().map_err(|error| error.at("--from"))?;
        let situation = Situation {
            machine: self.machine(config),
            pretrained: source.as_ref().map(Pretrained::of),
            learns_records: !folder.imported_shards()?.is_empty(),
        };
        let config = config.adapted_to(&situation, registry)?;
        let model = match source.zip(from.as_deref()) {
            Some((source, path)) => inherit(source, path, &config).map_err(|error| error.at("--from"))?,
            None => Model::random(&self.rules, &config.network, config.seed),
        };
        Ok(Plan { config, model, start_checkpoint: from.is_some().then_some(0), machine: situation.machine })
    }

    fn continuation(&self, checkpoint: &Checkpoint) -> Result<Plan> {
        let Request { config, folder, registry, .. } = self.request;
        let Checkpoint { model, state, .. } = checkpoint;
        checkpoint.check_plays(&config.game)?;
        // A config.toml that cannot be read gives way to the request's config.
        let stored = Config::of_run(folder, registry).unwrap_or_else(|_| config.clone());
        let mut config = config.continuing(&stored, registry)?;

        let progress = &state.progress;
        let StoredStart { goal: last_goal, mut start_checkpoint, .. } = StoredStart::last(folder);
        let last_goal = last_goal.unwrap_or_else(|| Goal::of(&stored));
        let goal = Goal::of(&config);
        let mut machine = None;
        if goal.exceeds(last_goal, progress) {
            // A closing match that has yet to be played keeps its opponent.
            start_checkpoint = start_checkpoint.filter(|_| !last_goal.is_reached(progress)).or(Some(state.number));
            machine = self.machine(&config);
            let pretrained = |experience| Pretrained { network: config.network.clone(), experience };
            let situation = Situation {
                machine,
                pretrained: model.origin.inherited.map(pretrained),
                learns_records: goal.has_more_epochs(last_goal, progress),
            };
            config = config.extended(progress, &situation, registry)?;
        }
        checkpoint.check_continues_as(&config)?;
        Ok(Plan { config, model: model.clone(), start_checkpoint, machine })
    }

    /// Only a budget in minutes depends on the machine. A device that fails here fails again when the run opens it.
    fn machine(&self, config: &Config) -> Option<Machine> {
        let matters = self.venue == Venue::Here && config.budget.minutes.is_some() && !config.is_pinned();
        matters.then(|| time_machine(config, &self.rules).ok()).flatten()
    }
}

/// The first weights of a run with this `config`, from the `source` at a `path`.
fn inherit(mut source: Model, path: &Path, config: &Config) -> Result<Model> {
    let needed = config.network_conflicts(&source);
    if !needed.is_empty() {
        return Err(Error::input(format!("{} needs {}; change that with --set", path.display(), needed.join(" and "))));
    }
    source.origin = Origin { inherited: Some(source.origin.experience()), ..Origin::default() };
    Ok(config.grow(&source, 0, 0.0).unwrap_or(source))
}
