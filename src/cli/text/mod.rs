//! Each report as people read it.

pub mod analysis;
mod arena;
mod doctor;
mod inspect;
mod puzzles;
mod review;
mod table;
mod training;

use console::style;

use self::table::table;
use super::board;
use crate::commands::Report;
use crate::commands::benchmark::Benchmarked;
use crate::commands::import::Imported;
use crate::commands::show::Shown;
use crate::commands::wording::percentages;
use crate::report::Table;
use crate::run::import::Reason;
use crate::stats::Tally;

/// `None` for a report that people get as a note instead.
pub fn of(report: &Report<'_>) -> Option<String> {
    Some(match *report {
        Report::Plan(plan) => plan.config.to_toml().trim_end().to_owned(),
        Report::Checkpoint(_) => return None,
        Report::Trained(trained) => training::trained(trained),
        Report::Delivered(delivered) => training::delivered(delivered),
        Report::Speed(timing) => training::speed(timing),
        Report::Script(script) => script.script.to_owned(),
        Report::Submitted(submitted) => format!("Submitted the {} as job {}", submitted.role, submitted.job),
        Report::Study(comparisons) => captioned(comparisons.tables()),
        Report::Tuned(tuned) => captioned([tuned.results.table(), tuned.comparisons.answers()]),
        Report::Arena(standings) => arena::standings(standings),
        Report::Shares(shares) => arena::shares(shares),
        Report::Benchmark(benchmarked) => benchmark(benchmarked),
        Report::Balance(balances) => captioned(crate::balance::tables(balances.games)),
        Report::Puzzles(attempts) => puzzles::attempts(attempts),
        Report::Analyzed(game) => analysis::game(game),
        Report::Shown(position) => shown(position),
        Report::Kernels(stages) => inspect::kernels(stages),
        Report::Openings(stages) => inspect::openings(stages),
        Report::Behaviour(stages) => inspect::behaviour(stages),
        Report::Plotted(plotted) => plotted.file.clone(),
        Report::Exported(exported) => exported.file.clone(),
        Report::Imported(counts) => imported(counts),
        Report::Machine(machine) => doctor::machine(machine),
        Report::Device(checkup) => doctor::device(&checkup.device),
        Report::Branch(branch) => format!("{} {}", branch.first_move, branch.nodes),
        Report::Perft(total) => total.nodes.to_string(),
        Report::Serving(serving) => serving.url.clone(),
    })
}

fn captioned(tables: impl IntoIterator<Item = Table>) -> String {
    let text =
        |Table { caption, headings, rows }| format!("{}\n{}\n", style(caption).underlined(), table(&headings, rows));
    tables.into_iter().map(text).collect::<Vec<_>>().join("\n")
}

fn benchmark(Benchmarked { player, game, opponent, result, sides, .. }: &Benchmarked<'_>) -> String {
    let mut lines = vec![
        format!("{player} against {opponent} in {game}\n"),
        "            games   wins  draws losses   win rate (95% interval)".to_owned(),
    ];
    let by_side = sides.iter().map(|side| format!("As {side}")).zip(result.by_side());
    for (name, score) in by_side.chain([("Total".to_owned(), &result.overall)]) {
        let Tally { wins, draws, losses } = score.tally;
        lines.push(format!(
            "{name:10} {:6} {wins:6} {draws:6} {losses:6}  {}",
            score.tally.games(),
            percentages(score)
        ));
    }
    if let Some(share) = result.share {
        lines.push(format!(
            "\nIts share of the wins is {}; equal players get {:.1}%.",
            arena::share(share),
            100.0 / sides.len() as f64
        ));
    }
    if let Some(scores) = result.scores {
        lines.push("\nA win is a greater score than the opponent's with the same luck.".to_owned());
        lines.push(arena::mean_scores([player, opponent], scores));
    }
    lines.extend(result.probes.iter().map(|(name, value)| format!("{:10} {value:6.2}", name.to_uppercase())));
    lines.extend(result.forfeits.sentences([player, opponent]));
    lines.join("\n")
}

fn shown(Shown { record, planes }: &Shown<'_>) -> String {
    let mut parts = vec![board::draw_record(record)];
    for (number, plane) in planes.iter().flatten().enumerate() {
        let row = |row: &Vec<f32>| row.iter().map(|value| format!(" {value}")).collect::<String>();
        parts.push(format!("Plane {number}\n{}\n", plane.iter().map(row).collect::<Vec<_>>().join("\n")));
    }
    parts.join("\n")
}

fn imported(Imported { games, positions, skipped, reasons, game }: &Imported) -> String {
    let of_game = game.as_ref().map(|game| format!(" of {game}")).unwrap_or_default();
    let reasons: String = reasons.iter().map(|(&reason, count)| format!("\n{count:>9}  {}", explain(reason))).collect();
    format!("Imported {games} games{of_game} with {positions} positions, and skipped {skipped}{reasons}")
}

fn explain(reason: Reason) -> &'static str {
    match reason {
        Reason::Duplicate => "with the same moves as an earlier game",
        Reason::Unreadable => "malformed, or with an illegal move",
        Reason::OtherGame => "with other rules or another board",
        Reason::NoMoves => "without moves",
        Reason::BrokenFile => "where a file breaks off, with the rest of that file",
        Reason::NoResult => "without a result",
    }
}
