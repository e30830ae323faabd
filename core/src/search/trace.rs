//! A small search, recorded after each of its simulations, for those who want to see how it works.

use super::tree::{NodeId, ROOT, Tree, Tried};
use super::{Search, SearchConfig, TreeSearch};
use crate::Result;
use crate::eval::{Batch, Evaluator, evaluate_priors};
use crate::game::{Action, Encoding, Position, Value};
use crate::random::Rng;

/// The search after one simulation. The first one only asks the network about the root.
pub struct Snapshot {
    /// The moves that the simulation has followed from the root.
    pub path: Vec<Action>,
    /// What it has found at their end.
    pub found: Value,
    /// Each is followed by those below it.
    pub nodes: Vec<TracedNode>,
    /// The priors of the root's moves.
    pub priors: Vec<(Action, f32)>,
    /// The policy that training would get if the search ended here.
    pub target: Vec<(Action, f32)>,
}

pub struct TracedNode {
    /// The moves from the root.
    pub path: Vec<Action>,
    /// The prior of the path's last move.
    pub prior: f32,
    pub visits: u32,
    pub value: Value,
    pub is_proven: bool,
}

/// Searches an unfinished `position` with an `evaluator` that reads this `encoding`.
pub fn trace(
    config: SearchConfig,
    position: &Position,
    evaluator: &dyn Evaluator,
    encoding: Encoding,
    rng: Rng,
) -> Result<Vec<Snapshot>> {
    let mut search = TreeSearch::new(config, position, rng);
    let mut snapshots = Vec::new();
    while !search.is_finished()
        && let Some(leaf) = search.begin_simulation()
    {
        if search.tree.node(leaf).proof.is_none() {
            let mut batch = Batch::with_encoding(encoding);
            batch.push_with(&search.cursor, search.tree.actions(leaf), 0);
            evaluator.evaluate(&mut batch)?;
            search.tree.expand(leaf, batch.evaluation(0));
        }
        snapshots.push(snapshot(&mut search, leaf));
    }
    // The rules may have decided the root without any simulation.
    if snapshots.is_empty() {
        snapshots.push(snapshot(&mut search, ROOT));
    }
    // The tree's own priors are only those among the moves that the rules leave open.
    let priors = evaluate_priors(evaluator, encoding, position)?;
    for snapshot in &mut snapshots {
        snapshot.priors.clone_from(&priors);
        for node in &mut snapshot.nodes {
            let own = priors.iter().find(|&&(action, _)| node.path == [action]);
            node.prior = own.map_or(node.prior, |&(_, prior)| prior);
        }
    }
    Ok(snapshots)
}

fn snapshot(search: &mut TreeSearch, leaf: NodeId) -> Snapshot {
    let mut nodes = Vec::new();
    add_nodes(&search.tree, ROOT, Vec::new(), 1.0, &mut nodes);
    Snapshot {
        path: search.cursor.moves()[search.position().moves().len()..].to_vec(),
        found: search.tree.node(leaf).value(),
        nodes,
        priors: Vec::new(),
        target: search.result().policy,
    }
}

fn add_nodes(tree: &Tree, id: NodeId, path: Vec<Action>, prior: f32, nodes: &mut Vec<TracedNode>) {
    let node = tree.node(id);
    let is_proven = node.proof.is_some();
    nodes.push(TracedNode { path: path.clone(), prior, visits: node.visits, value: node.value(), is_proven });

    let priors = tree.untempered_priors(id);
    let mut tried: Vec<_> = tree.tried(id).collect();
    // In the order of their first visits, so that no node changes places with another as the tree grows.
    tried.sort_by_key(|tried| tried.child_id);
    for Tried { index, child_id, .. } in tried {
        add_nodes(tree, child_id, [&path[..], &[tree.actions(id)[index]]].concat(), priors[index], nodes);
    }
}
