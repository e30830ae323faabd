//! `zerokiln arena` for people.

use super::table::table;
use crate::commands::arena::{Hypothesis, Pairing, Standings};
use crate::stats::elo::Sprt;
use crate::stats::{Estimate, Tally};

pub fn standings(Standings { pairings, ratings, is_of_one_run }: &Standings<'_>) -> String {
    let mut parts = Vec::new();
    if !is_of_one_run {
        let headings =
            ["Player", "Opponent", "Wins", "Draws", "Losses", "Elo", "95% interval", "As first", "As second"];
        parts.push(table(&headings, pairings.iter().map(pairing_row)));
    }
    parts.extend(pairings.iter().flat_map(remarks));
    parts.extend(pairings.iter().filter_map(sprt_line));
    if *is_of_one_run || ratings.len() > 2 {
        let row = |(name, rating): &(&str, Estimate)| {
            vec![name.to_string(), format!("{:+.0}", rating.mean), interval(rating.bounds())]
        };
        parts.push(format!("\n{}", table(&["Player", "Rating", "95% interval"], ratings.iter().map(row))));
    }
    parts.join("\n")
}

fn pairing_row(pairing: &Pairing<'_>) -> Vec<String> {
    let Tally { wins, draws, losses } = pairing.tally;
    let names = [pairing.player, pairing.opponent].map(str::to_owned);
    let elo = [format!("{:+.0}", pairing.elo), interval(pairing.elo_low.zip(pairing.elo_high))];
    let by_side = [pairing.as_first, pairing.as_second];
    let by_side = by_side.map(|Tally { wins, draws, losses }| format!("+{wins} ={draws} -{losses}"));
    [&names[..], &[wins, draws, losses].map(|count| count.to_string()), &elo, &by_side].concat()
}

/// What the counts alone would hide.
fn remarks(&Pairing { player, opponent, games, distinct_games, forfeits, .. }: &Pairing<'_>) -> Vec<String> {
    let mut remarks: Vec<_> = forfeits.sentences([player, opponent]).collect();
    if distinct_games < games {
        remarks.push(format!("Of the {games} games of {player} against {opponent}, {distinct_games} are distinct."));
    }
    remarks
}

fn interval(bounds: Option<(f64, f64)>) -> String {
    bounds.filter(|(low, high)| low < high).map(|(low, high)| format!("{low:+.0} to {high:+.0}")).unwrap_or_default()
}

fn sprt_line(Pairing { player, opponent, games, sprt, .. }: &Pairing<'_>) -> Option<String> {
    let outcome = sprt.as_ref()?;
    let Sprt { low, high } = outcome.test;
    let answer = match outcome.accepted {
        Some(Hypothesis::High) => format!("{high:+} Elo rather than {low:+}"),
        Some(Hypothesis::Low) => format!("{low:+} Elo rather than {high:+}"),
        None => "no clear answer".to_owned(),
    };
    Some(format!("SPRT of {player} against {opponent}: {answer} after {games} games"))
}
