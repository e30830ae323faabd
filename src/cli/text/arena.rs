//! `zerokiln arena` for people.

use super::table::table;
use crate::commands::arena::{Hypothesis, Pairing, Standings, TableShare};
use crate::commands::wording::mean_score;
use crate::evaluation::{MeanScores, Share};
use crate::stats::elo::Sprt;
use crate::stats::{Estimate, Tally};

pub fn standings(Standings { pairings, ratings, is_of_one_run }: &Standings<'_>) -> String {
    let mut parts = Vec::new();
    if !is_of_one_run {
        let mut headings =
            vec!["Player", "Opponent", "Wins", "Draws", "Losses", "Elo", "95% interval", "As first", "As second"];
        headings.truncate(pairing_row(&pairings[0]).len());
        parts.push(table(&headings, pairings.iter().map(pairing_row)));
    }
    let scores = |pairing: &Pairing<'_>| Some(mean_scores([pairing.player, pairing.opponent], pairing.scores?));
    parts.extend(pairings.iter().filter(|_| !is_of_one_run).filter_map(scores));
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

/// A table for each set of players that have met.
pub fn shares(shares: &[TableShare<'_>]) -> String {
    let row = |own: &TableShare<'_>| {
        vec![own.player.to_owned(), own.seats.to_string(), own.games.to_string(), share(own.share)]
    };
    let of_table = |shares: &[TableShare<'_>]| {
        table(&["Player", "Seats", "Games", "Share of the wins for each seat (95%)"], shares.iter().map(row))
    };
    shares.chunk_by(|a, b| a.table == b.table).map(of_table).collect::<Vec<_>>().join("\n\n")
}

pub fn share(Share { share, share_low, share_high }: Share) -> String {
    format!("{:.1}% ({:.1}–{:.1})", 100.0 * share, 100.0 * share_low, 100.0 * share_high)
}

pub fn mean_scores([player, opponent]: [&str; 2], scores: MeanScores) -> String {
    let own = mean_score(scores.mean_score, scores.mean_score_low, scores.mean_score_high);
    let other = mean_score(scores.opponent_mean_score, scores.opponent_mean_score_low, scores.opponent_mean_score_high);
    format!("The mean score of {player} is {own}, and that of {opponent} is {other}.")
}

fn pairing_row(pairing: &Pairing<'_>) -> Vec<String> {
    let Tally { wins, draws, losses } = pairing.tally;
    let names = [pairing.player, pairing.opponent].map(str::to_owned);
    let elo = [format!("{:+.0}", pairing.elo), interval(pairing.elo_low.zip(pairing.elo_high))];
    let by_side = [pairing.as_first, pairing.as_second].into_iter().flatten();
    let by_side: Vec<_> = by_side.map(|Tally { wins, draws, losses }| format!("+{wins} ={draws} -{losses}")).collect();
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
