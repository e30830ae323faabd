//! What the matches of an arena come to.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Field, Meeting};
use crate::commands::{Context, Report};
use crate::evaluation::{Forfeits, MatchGame, MeanScores, Share};
use crate::formats::record::{self, Record};
use crate::game::{Rules, Side};
use crate::random::{self, Purpose};
use crate::report::{Axis, Chart, Curves, Figure, Span};
use crate::stats::elo::{self, Sprt};
use crate::stats::{Estimate, Tally};
use crate::{Result, store};

pub struct Standings<'a> {
    pub pairings: Vec<Pairing<'a>>,
    /// Each player's name and rating, which in a game for one is its mean score.
    pub ratings: Vec<(&'a str, Estimate)>,
    /// Whether the players are the checkpoints of one run.
    pub is_of_one_run: bool,
}

/// A match from the view of its `player`. Each `_low` and `_high` is an end of a 95% interval.
#[derive(Serialize)]
pub struct Pairing<'a> {
    pub player: &'a str,
    pub opponent: &'a str,
    pub games: usize,
    pub distinct_games: usize,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(flatten)]
    pub forfeits: Forfeits,
    /// A game for one has neither of these two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_first: Option<Tally>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_second: Option<Tally>,
    #[serde(flatten)]
    share: Option<Share>,
    #[serde(flatten)]
    pub scores: Option<MeanScores>,
    pub elo: f64,
    pub elo_low: Option<f64>,
    pub elo_high: Option<f64>,
    player_rating: f64,
    player_rating_low: Option<f64>,
    player_rating_high: Option<f64>,
    opponent_rating: f64,
    opponent_rating_low: Option<f64>,
    opponent_rating_high: Option<f64>,
    #[serde(flatten)]
    pub sprt: Option<SprtOutcome>,
}

#[derive(Serialize)]
pub struct SprtOutcome {
    #[serde(skip)]
    pub test: Sprt,
    #[serde(rename = "sprt")]
    pub accepted: Option<Hypothesis>,
    /// The log-likelihood ratio.
    llr: f64,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Hypothesis {
    Low,
    High,
}

/// One player's result in a match of three or more seats.
#[derive(Serialize)]
pub struct TableShare<'a> {
    pub player: &'a str,
    opponents: Vec<&'a str>,
    /// The number of the match, from 1.
    pub table: usize,
    /// The seats that it has had in each game. Its share is the mean over them.
    pub seats: usize,
    pub games: usize,
    distinct_games: usize,
    forfeits: usize,
    #[serde(flatten)]
    pub share: Share,
}

impl Meeting {
    fn pair(&self) -> [usize; 2] {
        [self.players[0], self.players[1]]
    }

    fn seats(&self) -> usize {
        self.result.games()[0].kind.players
    }

    /// In a game for one, those of both players.
    fn all_games(&self) -> impl Iterator<Item = &MatchGame> {
        self.result.games().iter().flat_map(MatchGame::with_rival)
    }
}

impl Field {
    pub(super) fn records(&self, rules: &Rules, matches: &[Meeting]) -> Vec<Record> {
        let record = |meeting: &Meeting, game: &MatchGame| Record {
            players: game.kind.sides().map(|side| self.name(meeting, game.lineup.player(side)).to_owned()).collect(),
            declared: (game.concession.is_some() && game.kind.is_duel()).then_some(game.result),
            reason: game.concession.as_ref().map(|(_, reason)| reason.clone()),
            ..Record::new(&rules.allowing(&game.actions), game.actions.clone())
        };
        matches.iter().flat_map(|meeting| meeting.all_games().map(move |game| record(meeting, game))).collect()
    }

    /// Tells what the counts would hide: games that were lost off the board, disputed or repeated.
    pub(super) fn warn_of(&self, matches: &[Meeting], context: &Context<'_>) {
        let mut concessions = BTreeMap::<_, usize>::new();
        let mut disputes = BTreeMap::<_, Vec<_>>::new();
        for meeting in matches {
            for (player, reason) in meeting.result.games().iter().flat_map(MatchGame::concessions) {
                *concessions.entry((self.name(meeting, player), reason)).or_default() += 1;
            }
            for game in meeting.all_games() {
                for (side, dispute) in game.kind.sides().zip(&game.disputes) {
                    disputes.entry(self.name(meeting, game.lineup.player(side))).or_default().extend(dispute);
                }
            }
        }
        for ((loser, reason), count) in concessions {
            let text = format!("{loser} lost {count} of its games off the board: {reason}");
            if reason == record::RESIGNED { context.note(text) } else { context.warn(text) }
        }
        for (name, own) in disputes.into_iter().filter(|(_, own)| !own.is_empty()) {
            context.warn(format!("{name} disputes {} of its results; in the first, {}", own.len(), own[0]));
        }
        if matches.iter().any(|meeting| meeting.result.has_repeats()) {
            context.warn(
                "some games were the same, and count only once in the intervals; give more --opening-moves or --openings",
            );
        }
    }

    pub(super) fn report_shares(&self, matches: &[Meeting], context: &Context<'_>) -> Result<()> {
        let mut shares = Vec::new();
        for (meeting, table) in matches.iter().zip(1..) {
            let games = meeting.result.games();
            let players = 0..meeting.players.len();
            shares.extend(players.clone().map(|player| TableShare {
                player: self.name(meeting, player),
                opponents:
                    players.clone().filter(|&other| other != player).map(|other| self.name(meeting, other)).collect(),
                table,
                seats: games[0].lineup.sides_of(player).count(),
                games: games.len(),
                distinct_games: meeting.result.distinct_games(),
                forfeits: games.iter().flat_map(MatchGame::concessions).filter(|&(loser, _)| loser == player).count(),
                share: meeting.result.share_of(player),
            }));
        }
        context.report(Report::Shares(&shares))
    }

    pub(super) fn report_pairings(&self, matches: &[Meeting], sprt: Option<Sprt>, context: &Context<'_>) -> Result<()> {
        let is_solo = matches[0].seats() == 1;
        let ratings = if is_solo { self.mean_scores(matches) } else { self.elo_ratings(matches, context.seed()) };
        context.report(Report::Arena(&Standings {
            pairings: matches.iter().map(|meeting| self.pairing(meeting, sprt, &ratings)).collect(),
            ratings: self.names.iter().map(String::as_str).zip(ratings.iter().copied()).collect(),
            is_of_one_run: self.run.is_some(),
        }))?;
        self.draw_ratings(&ratings, is_solo, context)
    }

    fn elo_ratings(&self, matches: &[Meeting], seed: u64) -> Vec<Estimate> {
        let meetings: Vec<_> = matches.iter().map(|meeting| (meeting.pair(), meeting.result.pairs())).collect();
        elo::ratings(self.names.len(), &meetings, &mut random::generator(seed, Purpose::Match, &[]))
    }

    /// All matches have the same dice, so a player's first tells all. One whose matches were not begun is left out.
    fn mean_scores(&self, matches: &[Meeting]) -> Vec<Estimate> {
        let in_match = |meeting: &Meeting| {
            Some(meeting.pair().into_iter().zip(MeanScores::of(meeting.result.games())?.estimates()))
        };
        let scores: Vec<_> = matches.iter().filter_map(in_match).flatten().collect();
        let of_player = |player: usize| scores.iter().find(|&&(own, _)| own == player).map(|&(_, score)| score);
        (0..self.names.len()).map_while(of_player).collect()
    }

    /// Draws nothing unless the players are the checkpoints of a run.
    fn draw_ratings(&self, ratings: &[Estimate], is_solo: bool, context: &Context<'_>) -> Result<()> {
        let Some((run, games)) = &self.run else { return Ok(()) };
        let along = |value: fn(&Estimate) -> Option<f64>| -> Vec<_> {
            games.iter().zip(ratings).filter_map(|(&games, rating)| Some((games as f64, value(rating)?))).collect()
        };
        let band =
            along(|rating| rating.low).into_iter().chain(along(|rating| rating.high).into_iter().rev()).collect();
        let curves = vec![Curves { band, ..Curves::unnamed([along(|rating| Some(rating.mean)), Vec::new()]) }];
        let (file, name, unit) =
            if is_solo { ("score", "Mean score", "") } else { ("elo", "Elo", "above the first checkpoint") };
        let axes = [Axis { name, unit, span: Span::Data }; 2];
        store::create_folder(&run.plots())?;
        let chart = Chart { title: &format!("{name} through training"), x_label: "Games learned from", axes, curves };
        context.note(format!("The chart is {}", chart.save(&run.plots(), file)?.files[0].display()));
        Ok(())
    }

    /// Of the `player` that has this number in a `meeting`.
    fn name(&self, meeting: &Meeting, player: usize) -> &str {
        &self.names[meeting.players[player]]
    }

    fn pairing(&self, meeting: &Meeting, sprt: Option<Sprt>, ratings: &[Estimate]) -> Pairing<'_> {
        let [a, b] = meeting.pair();
        let played = &meeting.result;
        let seats = meeting.seats();
        let elo = played.elo_estimate();
        let outcome = |test: Sprt| SprtOutcome {
            test,
            accepted: test
                .verdict(&played.pairs())
                .map(|is_high| if is_high { Hypothesis::High } else { Hypothesis::Low }),
            llr: test.evidence(&played.pairs()),
        };
        Pairing {
            player: &self.names[a],
            opponent: &self.names[b],
            games: played.games().len(),
            distinct_games: played.distinct_games(),
            tally: played.tally(),
            forfeits: Forfeits::of(played.games()),
            as_first: (seats > 1).then(|| played.tally_as(Side::First)),
            as_second: (seats > 1).then(|| played.tally_as(Side::Second)),
            share: (seats > 2).then(|| played.share_of(0)),
            scores: MeanScores::of(played.games()),
            elo: elo.mean,
            elo_low: elo.low,
            elo_high: elo.high,
            player_rating: ratings[a].mean,
            player_rating_low: ratings[a].low,
            player_rating_high: ratings[a].high,
            opponent_rating: ratings[b].mean,
            opponent_rating_low: ratings[b].low,
            opponent_rating_high: ratings[b].high,
            sprt: sprt.map(outcome),
        }
    }
}
