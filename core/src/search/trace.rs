//! A small search, recorded after each of its simulations, for those who want to see how it works.

use super::tree::{NodeId, ROOT, Tree, child_id};
use super::{Search, SearchConfig, TreeSearch};
use crate::Result;
use crate::eval::{Batch, Evaluator};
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
    /// Those of the root's moves.
    pub priors: Vec<(Action, f32)>,
    /// The policy that training would get if the search ended here.
    pub target: Vec<(Action, f32)>,
}

pub struct TracedNode {
    /// The moves from the root.
    pub path: Vec<Action>,
    /// That of the last of them.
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
    Ok(snapshots)
}

fn snapshot(search: &mut TreeSearch, leaf: NodeId) -> Snapshot {
    let mut nodes = Vec::new();
    add_nodes(&search.tree, ROOT, Vec::new(), 1.0, &mut nodes);
    let actions = search.tree.edges(ROOT).iter().map(|edge| edge.action);
    Snapshot {
        path: search.cursor.moves()[search.position().moves().len()..].to_vec(),
        found: search.tree.node(leaf).value(),
        nodes,
        priors: actions.zip(search.tree.untempered_priors(ROOT)).collect(),
        target: search.result().policy,
    }
}

fn add_nodes(tree: &Tree, id: NodeId, path: Vec<Action>, prior: f32, nodes: &mut Vec<TracedNode>) {
    let node = tree.node(id);
    let is_proven = node.proof.is_some();
    nodes.push(TracedNode { path: path.clone(), prior, visits: node.visits, value: node.value(), is_proven });

    let moves = tree.edges(id).iter().zip(tree.untempered_priors(id));
    let mut tried: Vec<_> = moves.filter_map(|(edge, prior)| Some((child_id(edge)?, edge.action, prior))).collect();
    // In the order of their first visits, so that no node changes places with another as the tree grows.
    tried.sort_by_key(|&(child, ..)| child);
    for (child, action, prior) in tried {
        add_nodes(tree, child, [&path[..], &[action]].concat(), prior, nodes);
    }
}
