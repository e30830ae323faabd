//! `zerokiln arena` for people.

use super::table::table;
use crate::commands::arena::{Hypothesis, Pairing, Standings, TableShare};
use crate::commands::wording::mean_score;
use crate::evaluation::{MeanScores, Share};
use crate::stats::elo::Sprt;
use crate::stats::{Estimate, Tally};

pub fn standings(Standings { pairings, ratings, is_of_one_run }: &Standings<'_>) -> String {
    let is_solo = pairings[0].scores.is_some();
    let mut parts = Vec::new();
    if !is_of_one_run {
        parts.push(if is_solo { scores_table(pairings) } else { results_table(pairings) });
    }
    parts.extend(pairings.iter().flat_map(remarks));
    parts.extend(pairings.iter().filter_map(sprt_line));
    if *is_of_one_run || ratings.len() > 2 {
        parts.push(format!("\n{}", if is_solo { ranking_by_score(ratings) } else { ranking_by_elo(ratings) }));
    }
    parts.join("\n")
}

fn results_table(pairings: &[Pairing<'_>]) -> String {
    let headings = ["Player", "Opponent", "Wins", "Draws", "Losses", "Elo", "95% interval", "As first", "As second"];
    table(&headings, pairings.iter().map(pairing_row))
}

fn scores_table(pairings: &[Pairing<'_>]) -> String {
    let row = |pairing: &Pairing<'_>| {
        let scores = pairing.scores?;
        let [own, other] = scores.estimates().map(score);
        let lead = mean_score(scores.score_lead, scores.score_lead_low, scores.score_lead_high);
        Some(vec![pairing.player.to_owned(), pairing.opponent.to_owned(), own, other, lead])
    };
    table(&["Player", "Opponent", "Mean score (95%)", "The opponent's", "Lead"], pairings.iter().filter_map(row))
}

fn ranking_by_elo(ratings: &[(&str, Estimate)]) -> String {
    let row = |(name, rating): &(&str, Estimate)| {
        vec![name.to_string(), format!("{:+.0}", rating.mean), interval(rating.bounds())]
    };
    table(&["Player", "Rating", "95% interval"], ratings.iter().map(row))
}

fn ranking_by_score(scores: &[(&str, Estimate)]) -> String {
    table(&["Player", "Mean score (95%)"], scores.iter().map(|&(name, own)| vec![name.to_owned(), score(own)]))
}

fn score(Estimate { mean, low, high }: Estimate) -> String {
    mean_score(mean, low, high)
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
    let [own, other] = scores.estimates().map(score);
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
