//! Training from Rust: build a config, follow the run's events, and then use what it has made.
//!
//! `cargo run --release --example train -- runs/from-rust 1` trains in that folder for a minute.

use zerokiln::game::Side;
use zerokiln::{Bot, Config, Event, Match, Model, Result, Run, Stop, Training, games};

/// The run stops early once its raw policy wins this fraction of the benchmark's games.
const GOOD_ENOUGH: f64 = 0.9;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().unwrap_or_else(|| "runs/from-rust".to_owned());
    let minutes = arguments.next().unwrap_or_else(|| "1".to_owned());

    let registry = games::registry();
    let config = Config::builder().load("connect4").set("network.blocks", 2).set("budget.minutes", minutes);
    let config = config.build(&registry)?;

    let stop = Stop::new();
    let summary = Training::new(&config, &folder, &registry).stop_on(&stop).run(|event| match event {
        Event::Evaluated(metrics) => {
            println!("After {} games it wins {:.0}%", metrics.progress.games, 100.0 * metrics.win_rate());
            if metrics.win_rate() >= GOOD_ENOUGH {
                stop.request();
            }
        }
        Event::Warning(warning) => eprintln!("warning: {warning}"),
        _ => {}
    })?;
    println!("{:?} after {}", summary.ending, summary.progress);

    let model = Model::load(&folder, &registry)?;
    let mut bot = Bot::with_evaluator(model.rules(), model.evaluator()?, "sims=100")?;
    let position = model.rules().position(&["4", "4"])?;
    for candidate in bot.analyze(&position)?.candidates.iter().take(3) {
        let line = position.line_names(&candidate.line).join(" ");
        println!("{:3} visits, value {:+.2}: {line}", candidate.visits, candidate.value);
    }

    let opponent = Bot::load("mcts:rollouts=100", Some(config.game()), &registry)?;
    let result = Match::new(&bot, &opponent).games(20).play()?;
    println!("Against playouts: {} wins, {} draws and {} losses", result.wins(), result.draws(), result.losses());

    let games = Run::open(&folder, &registry)?.games()?.collect::<Result<Vec<_>>>()?;
    let first_wins = games.iter().filter(|game| game.outcome(Side::First) > 0.0).count();
    println!("The first side won {first_wins} of the run's {} games", games.len());
    Ok(())
}
