//! `zerokiln._native`, which hands zerokiln's public API to the Python package. `_native.pyi` has its types.

mod arrays;
mod bot;
mod commands;
mod error;
mod experiment;
mod model;
mod network;
mod picture;
mod position;
mod python_game;
mod rules;
mod run;
mod self_play;
mod threads;
mod watchdog;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        bot::{Bot, with_options},
        commands::{answer, main},
        experiment::Experiment,
        model::{load_model, save_model},
        network::Network,
        position::Position,
        rules::Rules,
        run::{Dataset, Run},
        self_play::SelfPlay,
        threads::end_all_work,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
