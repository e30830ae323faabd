//! AlphaZero in one binary: train a strong board-game player from scratch in minutes, on a CPU or any GPU.
//!
//! The command line is built on this library.
//!
//! | To | Use |
//! | --- | --- |
//! | Train | [`Config`] and [`Training`], with [`Event`] and [`Stop`] |
//! | Load and save a network | [`Model`] |
//! | Get a move, or analyse a position | [`Bot`], with [`Position`] and [`SearchResult`] |
//! | Compare two players | [`Match`] |
//! | Read a run's games, and draw samples | [`Run`], [`Dataset`] and [`ReplayBuffer`] |
//! | Search or self-play with a network of your own | [`Evaluator`], [`SelfPlay`] and [`RunWriter`] |
//! | Bring a game of your own | [`Game`], a [`Registry`] and [`cli::run`] |
//! | Run any command, and get its results as JSON | [`cli::Program`] |
//!
//! ```
//! use zerokiln::{Bot, Config, Match, Training, games};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let folder = scratch.path().to_str().unwrap();
//! let registry = games::registry();
//! let config = Config::builder().load("connect4").set("network.blocks", 1).set("budget.games", 20);
//! # let config = config.set("device", "cpu").set("evaluation.opponents", "[]");
//! Training::new(&config.build(&registry)?, folder, &registry).run(|event| println!("{event}"))?;
//!
//! let trained = Bot::load(&format!("{folder}:sims=20"), None, &registry)?;
//! let random = Bot::load("random", Some(&trained.game()), &registry)?;
//! println!("{:+.0} Elo", Match::new(&trained, &random).games(10).play()?.elo());
//! # Ok::<(), zerokiln::Error>(())
//! ```
//!
//! A program that only plays, or only defines a game, can depend on the smaller `zerokiln-core` instead.

#[doc(inline)]
pub use zerokiln_core::{
    Batch, Bot, Candidate, Error, ErrorKind, Evaluator, Game, Model, PlayerString, Position, Registry, Request, Result,
    Rules, SearchResult, Stop, Tensor, Wdl, settle,
};
#[doc(inline)]
pub use zerokiln_core::{game, games};

cfg_if::cfg_if! {
    if #[cfg(target_family = "wasm")] {
        mod wasm;

        /// In WebAssembly a program is a player, and has no command line.
        pub mod cli {
            pub use crate::wasm::run;
        }
    } else {
        // A module uses only those of earlier groups; see docs/reference/architecture.md.
        use zerokiln_core::{error, eval, formats, joining, page, player, random, search, store};

        mod adapters;
        mod clock;
        mod stats;
        mod threads;

        mod nn;

        mod config;
        #[cfg_attr(not(feature = "gpu"), path = "gpu/absent.rs")]
        mod gpu;
        mod report;

        mod replay;

        mod learner;
        mod selfplay;

        mod scheduler;

        mod device;

        mod evaluation;

        mod run;

        mod cluster;
        mod inspect;

        mod training;

        mod balance;
        mod bundle;
        mod study;

        mod commands;

        mod web;

        mod program;

        pub mod cli;
        #[cfg(any(test, fuzzing))]
        #[doc(hidden)]
        pub mod fuzz;

        pub use self::config::{Config, ConfigBuilder, Progress};
        pub use self::device::{BotBuilder, evaluator_on};
        pub use self::evaluation::gain::Gain;
        pub use self::evaluation::{Match, MatchGame, MatchResult};
        pub use self::replay::{Dataset, PlayedGame, ReplayBuffer, Samples, SearchTarget};
        pub use self::run::{Metrics, Run, RunWriter};
        pub use self::scheduler::SelfPlay;
        pub use self::study::{Experiment, ExperimentRun};
        pub use self::training::{Ending, Event, Start, Summary, Training};
    }
}
