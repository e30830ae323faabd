//! The results of all commands, and the lines that they make under `--json`.

use serde::Serialize;
use serde_json::Value;

use super::{analyze, arena, balance, benchmark, doctor, export, import, inspect, perft, plot, puzzles, show, slurm};
use super::{speed, train, tune, worker};
use crate::inspect::behaviour::Behaviour;
use crate::inspect::openings::Repertoire;
use crate::run::Metrics;
use crate::study::Comparisons;
use crate::{Error, Result};

/// A command gives its caller each of these as soon as it has it.
pub enum Report<'a> {
    Plan(&'a train::Plan<'a>),
    Checkpoint(&'a Metrics),
    Trained(&'a train::Trained<'a>),
    Delivered(&'a worker::Delivered),
    Speed(&'a speed::Timing<'a>),
    Script(&'a slurm::Script<'a>),
    Submitted(&'a slurm::Submitted<'a>),
    Study(&'a Comparisons),
    Tuned(&'a tune::Tuned<'a>),
    Arena(&'a arena::Standings<'a>),
    Shares(&'a [arena::TableShare<'a>]),
    Benchmark(&'a benchmark::Benchmarked<'a>),
    Balance(&'a balance::Balances<'a>),
    Puzzles(&'a puzzles::Attempts<'a>),
    Analyzed(&'a analyze::Analyzed<'a>),
    Shown(&'a show::Shown<'a>),
    Kernels(&'a [inspect::Kernels]),
    Openings(&'a [Repertoire]),
    Behaviour(&'a [Behaviour]),
    Plotted(&'a plot::Plotted),
    Exported(&'a export::Exported),
    Imported(&'a import::Imported),
    Machine(&'a doctor::Machine),
    Device(&'a doctor::Checkup<'a>),
    Branch(&'a perft::Branch),
    Perft(&'a perft::Total),
    Serving(&'a Serving),
}

/// The server has begun to answer.
#[derive(Serialize)]
pub struct Serving {
    pub url: String,
}

impl Report<'_> {
    pub fn lines(&self) -> Result<Vec<Value>> {
        match *self {
            Self::Plan(plan) => lines([plan]),
            Self::Checkpoint(metrics) => lines([metrics]),
            Self::Trained(trained) => lines([trained]),
            Self::Delivered(delivered) => lines([delivered]),
            Self::Speed(timing) => lines([timing]),
            Self::Script(script) => lines([script]),
            Self::Submitted(job) => lines([job]),
            Self::Study(comparisons) => lines(comparisons.records()),
            Self::Tuned(tuned) => Ok([lines(tuned.results.records())?, lines([&tuned.best])?].concat()),
            Self::Arena(standings) => lines(&standings.pairings),
            Self::Shares(shares) => lines(shares),
            Self::Benchmark(benchmarked) => lines([benchmarked]),
            Self::Balance(balances) => Ok(balances.lines()),
            Self::Puzzles(attempts) => lines([attempts]),
            Self::Analyzed(game) => lines(game.analyses()),
            Self::Shown(shown) => Ok(vec![shown.line()]),
            Self::Kernels(stages) => lines(stages),
            Self::Openings(stages) => lines(stages),
            Self::Behaviour(stages) => lines(stages),
            Self::Plotted(plotted) => lines([plotted]),
            Self::Exported(exported) => lines([exported]),
            Self::Imported(imported) => lines([imported]),
            // The line of each device repeats it.
            Self::Machine(_) => Ok(Vec::new()),
            Self::Device(checkup) => lines([checkup]),
            Self::Branch(branch) => lines([branch]),
            Self::Perft(total) => lines([total]),
            Self::Serving(serving) => lines([serving]),
        }
    }
}

fn lines(results: impl IntoIterator<Item: Serialize>) -> Result<Vec<Value>> {
    results.into_iter().map(|result| serde_json::to_value(result).map_err(Error::other)).collect()
}
