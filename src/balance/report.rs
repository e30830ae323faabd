//! The balance of some games as tables, charts and one page.

use std::path::{Path, PathBuf};

use super::{Balance, Level, Opening};
use crate::report::page::{document, paragraph, table, term, warning};
use crate::report::{Figure, Forest, Row, Span, Table, refuse_foreign};
use crate::stats::Estimate;
use crate::{Result, store};

/// What the page of every version holds.
const SIGNATURE: &str = "<dt>Skill</dt>";

const TERMS: [(&str, &str); 5] = [
    ("Share", "A seat's part of the points. A win is one point, which is split in a draw."),
    (
        "Players",
        "All seats have the same player, and every game begins from the real start. For variety, a player draws each \
         move among those that its search finds about as good as the best.",
    ),
    (
        "Strength",
        "A share that still moves between the last two rows may move further among stronger players. More minutes of \
         training, or more simulations, then show where it goes.",
    ),
    (
        "Skill",
        "The share that one player takes among those of the row above, from each seat in turn. The further it is above \
         an even share, the more thinking pays. It stays near that if luck decides, or if the weaker already play perfectly.",
    ),
    ("Length", "The moves of the players. Rolls of dice do not count."),
];

pub fn tables(balances: &[Balance]) -> Vec<Table> {
    let summary = |balance: &Balance| {
        let level = balance.strongest();
        let figures = [shares(balance, level), percent(level.draws), moves(level.length), skill(level)];
        [balance.game.clone(), balance.verdict()].into_iter().chain(figures).collect()
    };
    let of_level = |balance: &Balance, level: &Level| {
        vec![level_name(level), shares(balance, level), percent(level.draws), moves(level.length), skill(level)]
    };
    let of_opening =
        |opening: &Opening| vec![opening.moves.join(" "), percent(opening.frequency), percent(opening.first_share)];
    vec![
        Table::new(
            "Among the strongest players",
            &["Game", "Verdict", "Shares, %", "Draws, %", "Length", "Skill, %"],
            balances.iter().map(summary),
        ),
        Table::new(
            "As the players get stronger",
            &["Game", "Players", "Shares, %", "Draws, %", "Length", "Skill, %"],
            by_game(balances, |balance| balance.levels.iter().map(|level| of_level(balance, level)).collect()),
        ),
        Table::new(
            "The leading openings, up to symmetry",
            &["Game", "Opening", "Games, %", "First seat's share, %"],
            by_game(balances, |balance| balance.openings.iter().map(of_opening).collect()),
        ),
    ]
}

/// Writes the page and its charts into the folder `out`, and returns the page's path.
pub fn write_report(balances: &[Balance], out: &Path) -> Result<PathBuf> {
    let page = out.join("report.html");
    refuse_foreign(&page, SIGNATURE, &[])?;
    store::create_folder(out)?;
    let charts = [seats(balances).save(out, "shares")?.svg, strengths(balances).save(out, "strengths")?.svg];
    let mut charts = charts.into_iter();
    let parts: String = tables(balances).iter().map(|own| table(own) + &charts.next().unwrap_or_default()).collect();

    let warnings: String = balances.iter().filter_map(Balance::warning).map(|text| warning(&text)).collect();
    let terms = TERMS.map(|(name, meaning)| term(name, meaning)).concat();
    let body = format!("{}{warnings}{parts}<h2>How to read it</h2>\n<dl>{terms}</dl>\n", paragraph(&method(balances)));
    store::write_atomically(&page, document("Is it fair?", &body).as_bytes())?;
    Ok(page)
}

fn method(balances: &[Balance]) -> String {
    let untrained: Vec<_> = balances.iter().filter(|balance| balance.networks == 1).collect();
    let names = untrained.iter().map(|balance| balance.game.as_str()).collect::<Vec<_>>().join(", ");
    let scope = match untrained.len() {
        0 => "They allow for the luck of the games, and for that of training several networks apart.".to_owned(),
        _ => format!("For {names} they hold for the one network that has played, and another may play otherwise."),
    };
    let games = balances.first().map_or(0, |balance| balance.strongest().games);
    format!("Players of each strength have met in {games} games. Brackets and bars are 95% intervals. {scope}")
}

fn seats(balances: &[Balance]) -> Forest<'static> {
    let rows = balances.iter().flat_map(|balance| {
        let seats = balance.sides.iter().zip(&balance.strongest().shares).enumerate();
        seats.map(|(colour, (side, &share))| row(format!("{}: {side}", balance.game), colour, share))
    });
    forest("Each seat among the strongest players", balances, rows.collect())
}

fn strengths(balances: &[Balance]) -> Forest<'static> {
    let rows = balances.iter().enumerate().flat_map(|(colour, balance)| {
        let name = |level| format!("{}: {}", balance.game, level_name(level).to_lowercase());
        balance.levels.iter().map(move |level| row(name(level), colour, level.shares[0]))
    });
    forest("The first seat, as the players get stronger", balances, rows.collect())
}

fn row(name: String, colour: usize, share: Estimate) -> Row {
    Row { name, colour, values: Vec::new(), estimate: share.scaled(100.0), remark: "" }
}

/// A line marks the even share, if the games have one in common.
fn forest(title: &'static str, balances: &[Balance], rows: Vec<Row>) -> Forest<'static> {
    let even = balances.first().map(Balance::even_share);
    let reference =
        even.filter(|&even| balances.iter().all(|other| other.even_share() == even)).map(|even| 100.0 * even);
    Forest { title, x_label: "Share of the points (%)", span: Span::FittedPercent, reference, margin: None, rows }
}

/// The `rows` of each game, of which the first bears its name.
fn by_game(balances: &[Balance], rows: impl Fn(&Balance) -> Vec<Vec<String>>) -> Vec<Vec<String>> {
    let of_game = |balance: &Balance| {
        let names = std::iter::once(balance.game.clone()).chain(std::iter::repeat(String::new()));
        names.zip(rows(balance)).map(|(name, row)| [vec![name], row].concat())
    };
    balances.iter().flat_map(of_game).collect()
}

fn level_name(level: &Level) -> String {
    match level.simulations {
        0 => "Random".to_owned(),
        1 => "1 simulation".to_owned(),
        simulations => format!("{simulations} simulations"),
    }
}

fn shares(balance: &Balance, level: &Level) -> String {
    let seats = balance.sides.iter().zip(&level.shares).map(|(side, &share)| format!("{side} {}", percent(share)));
    seats.collect::<Vec<_>>().join(", ")
}

fn skill(level: &Level) -> String {
    level.skill.map_or("–".to_owned(), percent)
}

fn percent(estimate: Estimate) -> String {
    with_interval(estimate.scaled(100.0), 0)
}

fn moves(length: Estimate) -> String {
    with_interval(length, 1)
}

fn with_interval(estimate: Estimate, decimals: usize) -> String {
    let bounds = estimate.bounds().map(|(low, high)| format!(" ({low:.decimals$}–{high:.decimals$})"));
    format!("{:.decimals$}{}", estimate.mean, bounds.unwrap_or_default())
}
