//! Sizes that follow from several keys together, refused before anything is allocated for them.

use super::{Config, SelfPlayConfig};
use crate::error::BadValue;
use crate::game::Rules;
use crate::nn::graph::{Graph, Node, Parameter};

/// Ten times the weights of AlphaGo Zero's largest network.
const MAX_WEIGHTS: u64 = 500_000_000;

/// The most that a batch's activations, the trees of self-play or its caches may each take.
const MAX_GIGABYTES: u64 = 256;

/// About what a tree needs for each move of a position.
const EDGE_BYTES: usize = 8;

pub fn check(config: &Config, rules: &Rules) -> Result<(), BadValue> {
    let Config { network, train, selfplay, search, .. } = config;
    let graph = Graph::new(&config.growth.largest(network), rules);
    let weights = graph.parameters.iter().map(Parameter::len).sum::<usize>() as u64;
    if weights > MAX_WEIGHTS {
        let problem = format!("leads to {weights} weights on this board, but the most is {MAX_WEIGHTS}");
        return Err(BadValue::new("network.channels", problem));
    }
    let threads = config.threads.max(1);
    let games =
        if selfplay.games_in_flight > 0 { selfplay.games_in_flight } else { selfplay.games_per_thread * threads };
    let (activations, moves) = (graph.nodes.iter().map(Node::len).sum(), rules.first_decision().legal_actions().len());
    fits("train.batch_size", "activations in this network", [train.batch_size, activations, size_of::<f32>()])?;
    fits("search.simulations", &format!("trees for {games} games"), [games, search.simulations, moves * EDGE_BYTES])?;
    let grown = config.growth.search(search, u64::MAX, 1.0).simulations;
    fits("growth.max_simulations", &format!("trees for {games} games"), [games, grown, moves * EDGE_BYTES])?;
    fits("selfplay.cache_mb", &format!("caches on {threads} threads"), [selfplay.cache_mb, threads, 1 << 20])
}

impl Config {
    /// Not among the other checks, because a config that is only read must not depend on the machine's cores.
    pub(crate) fn check_games_in_flight(&self) -> crate::Result<()> {
        let threads =
            if self.threads > 0 { self.threads } else { std::thread::available_parallelism().map_or(1, usize::from) };
        let each = self.selfplay.games_per_thread;
        let most = SelfPlayConfig::MAX_GAMES_IN_FLIGHT;
        if self.selfplay.games_in_flight == 0 && each * threads > most {
            return Err(crate::Error::input(format!(
                "`selfplay.games_per_thread` is {each}, which on {threads} threads makes {} games \
                 in flight, but the most is {most}",
                each * threads
            )));
        }
        Ok(())
    }
}

fn fits(key: &'static str, what: &str, factors: [usize; 3]) -> Result<(), BadValue> {
    let gigabytes = factors.into_iter().fold(1_u64, |bytes, factor| bytes.saturating_mul(factor as u64)) >> 30;
    if gigabytes > MAX_GIGABYTES {
        return Err(BadValue::new(key, format!("leads to {gigabytes} GB of {what}, but the most is {MAX_GIGABYTES}")));
    }
    Ok(())
}
