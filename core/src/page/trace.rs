//! A search of self-play, one simulation at a time.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use super::board::Place;
use super::picture::movers;
use super::thought::{policy, steps};
use crate::eval::{Evaluator, Playouts};
use crate::game::{Position, Side};
use crate::nn::Precision;
use crate::random::Rng;
use crate::search::{self, Algorithm, SearchConfig, Snapshot, TracedNode};
use crate::{Error, Result};

/// A larger tree could not be taken in at a glance.
const MAX_SIMULATIONS: usize = 64;

#[derive(Deserialize)]
pub struct Lesson {
    #[serde(flatten)]
    place: Place,
    /// Without one, random playouts give the values.
    model: Option<String>,
    algorithm: Algorithm,
    simulations: usize,
}

impl Page<'_> {
    pub(super) fn trace(self, lesson: &Lesson, rng: Rng) -> Result<Value> {
        let &Lesson { algorithm, simulations, .. } = lesson;
        if !(1..=MAX_SIMULATIONS).contains(&simulations) || algorithm == Algorithm::Lookahead {
            return Err(Error::input(format!("a trace is of 1 to {MAX_SIMULATIONS} simulations of gumbel or puct")));
        }
        let position = self.record(&lesson.place)?.position();
        position.require_mover()?;
        let rules = &position.rules();
        let (evaluator, encoding) = match &lesson.model {
            Some(name) => {
                let (model, backend) = self.catalogue.model(name)?;
                let model = model.for_game(rules)?;
                (backend.load_in(Precision::F32, &model), model.encoding())
            }
            None => (Arc::new(Playouts) as Arc<dyn Evaluator>, rules.shape().into()),
        };
        let usual = self.catalogue.self_play_search(rules)?;
        // Without noise, the priors that are shown are the network's own.
        let config = SearchConfig { algorithm, simulations, noise: 0.0, ..usual };
        let snapshots = search::trace(config, &position, &*evaluator, encoding, rng)?;
        Ok(snapshots.iter().map(|snapshot| describe(&position, snapshot)).collect())
    }
}

fn describe(root: &Position, snapshot: &Snapshot) -> Value {
    let node = |node: &TracedNode| {
        let side = movers(&root.rules(), &[root.moves(), &node.path].concat()).pop().flatten();
        json!({
            "path": root.line_names(&node.path), "side": side.filter(|_| !node.path.is_empty()), "prior": node.prior,
            "visits": node.visits, "value": node.value.to(Side::First), "is_proven": node.is_proven,
        })
    };
    let passed = snapshot.nodes.iter().filter(|node| snapshot.path.starts_with(&node.path)).skip(1);
    let visits: Vec<_> = passed.map(|node| node.visits).collect();
    json!({
        "path": root.line_names(&snapshot.path), "line": steps(root, &snapshot.path, &visits),
        "found": snapshot.found.to(Side::First), "nodes": snapshot.nodes.iter().map(node).collect::<Value>(),
        "priors": policy(root, &snapshot.priors), "target": policy(root, &snapshot.target),
    })
}
