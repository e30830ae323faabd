//! `zerokiln arena`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::Args;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::fields::{Bounded, refuse_together, refuse_without};
use super::{Context, PLAYER_HELP, Report, no_game, refuse_to_overwrite};
use crate::evaluation::{Forfeits, Match, MatchGame, MatchResult};
use crate::formats::record::{self, Record};
use crate::game::{Rules, Side};
use crate::inspect::Subject;
use crate::player::{EngineClock, PlayerSpec, PlayerString};
use crate::random::{self, Purpose};
use crate::report::{Axis, Chart, Curves, Figure, Span};
use crate::stats::elo::{self, Sprt};
use crate::stats::{Estimate, Tally};
use crate::store::{self, RunFolder};
use crate::{Error, Result};

const GAMES: usize = 100;
const SPRT_GAMES: usize = 10_000;

/// What `--sprt` and `--checkpoints` mean without a value.
const SPRT_BOUNDS: &str = "0,50";
const CHECKPOINTS: &str = "8";

/// Match players against each other, or rate a run's checkpoints
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Examples:\n  zerokiln arena gomoku9 alphabeta:depth=3 --games 100\n  \
                        zerokiln arena runs/gomoku9 --checkpoints")]
pub struct Request {
    #[arg(required = true, value_name = "PLAYER", help = PLAYER_HELP)]
    players: Vec<String>,
    /// The game [default: the first model's]
    #[arg(long)]
    game: Option<String>,
    /// The games between each two players [default: 100, two for each of the --openings, or at most 10000 with --sprt]
    #[arg(long, value_name = "N")]
    games: Option<Bounded<1, 1_000_000>>,
    /// The random moves with which each pair of games begins [default: the game's own number]
    #[arg(long, value_name = "N")]
    opening_moves: Option<u8>,
    /// Begin the games with those of this file: records, or an opening on each line
    #[arg(long, value_name = "FILE")]
    openings: Option<PathBuf>,
    /// Stop once it is clear whether the first player leads by LOW or by HIGH Elo, with 5% of error either way
    #[arg(long, value_name = "LOW,HIGH", num_args = 0..=1, require_equals = true, default_missing_value = SPRT_BOUNDS)]
    #[serde(default, deserialize_with = "sprt_or_switch")]
    sprt: Option<EloBounds>,
    /// Rate up to N checkpoints of one run, as raw policies unless the PLAYER has options, and plot their Elo
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = CHECKPOINTS)]
    #[serde(default, deserialize_with = "checkpoints_or_switch")]
    checkpoints: Option<Bounded<2, 255>>,
    /// Write the games to this file: .jsonl, .pgn, .sgf or .txt
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    #[serde(default)]
    force: bool,
    /// The milliseconds for a move that an outside engine is told [default: 1000]
    #[arg(long, value_name = "MS")]
    engine_time: Option<u32>,
    /// The milliseconds that it may take beyond those before it loses [default: 2000]
    #[arg(long, value_name = "MS")]
    engine_margin: Option<u32>,
    /// The milliseconds that it may take to start [default: 60000]
    #[arg(long, value_name = "MS")]
    engine_start: Option<u32>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct EloBounds(Sprt);

impl FromStr for EloBounds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split(',').map(|number| number.trim().parse()).collect::<Result<Vec<f64>, _>>().as_deref() {
            Ok(&[low, high]) if -1000.0 <= low && low < high && high <= 1000.0 => Ok(Self(Sprt { low, high })),
            _ => Err(Error::input("expected two Elo differences within ±1000, the lower first, such as 0,50")),
        }
    }
}

impl TryFrom<String> for EloBounds {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

fn sprt_or_switch<'de, D: Deserializer<'de>>(field: D) -> Result<Option<EloBounds>, D::Error> {
    value_or_switch(field, SPRT_BOUNDS.into())
}

fn checkpoints_or_switch<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Bounded<2, 255>>, D::Error> {
    value_or_switch(field, CHECKPOINTS.parse().map_err(D::Error::custom)?)
}

/// Reads `true` as the `usual` value, which the option has on the command line when it is given without one.
fn value_or_switch<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    field: D,
    usual: Value,
) -> Result<Option<T>, D::Error> {
    let value = match Value::deserialize(field)? {
        Value::Bool(true) => usual,
        Value::Bool(false) => Value::Null,
        value => value,
    };
    serde_json::from_value(value).map_err(D::Error::custom)
}

pub struct Standings<'a> {
    pub pairings: Vec<Pairing<'a>>,
    /// Each player's name and rating.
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
    pub as_first: Tally,
    pub as_second: Tally,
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

/// Who plays, and if they are checkpoints their run and the games that each has learned from.
struct Field {
    names: Vec<String>,
    specs: Vec<PlayerSpec>,
    run: Option<(RunFolder, Vec<u64>)>,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    refuse_together(("--openings", request.openings.is_some()), ("--opening-moves", request.opening_moves.is_some()))?;
    refuse_without(("--force", request.force), ("--save", request.save.is_some()))?;
    let sprt = request.sprt.map(|bounds| bounds.0);
    request.save.as_deref().map_or(Ok(()), |path| refuse_to_overwrite(path, request.force))?;
    let field = Field::read(request, context)?;
    let of_model = field.specs.iter().find_map(PlayerSpec::rules);
    let rules = context.game(request.game.as_deref(), of_model)?.ok_or_else(no_game)?;
    let players = field.specs.iter().map(|spec| context.bot(spec, &rules)).collect::<Result<Vec<_>>>()?;
    let openings = request.openings.as_deref().map(|path| record::read_openings(path, &rules)).transpose()?;
    let games = match (request.games, &openings) {
        (Some(games), _) => games.count(),
        (None, Some(openings)) => 2 * openings.len(),
        (None, None) if request.sprt.is_some() => SPRT_GAMES,
        (None, None) => GAMES,
    };

    let pairings: Vec<_> = (0..players.len()).flat_map(|a| (a + 1..players.len()).map(move |b| [a, b])).collect();
    if let Some(path) = &request.save {
        // A file that cannot be written, or cannot hold the games, shows before they are played.
        record::encode(
            path,
            &vec![Record::new(&rules, Vec::new()); (pairings.len() * games).min(2)],
            &context.registry,
        )?;
        store::check_writable(path)?;
    }
    let stop = context.caller.watch_for_interruption()?;
    let progress = context.bar((pairings.len() * games) as u64);
    let advance = || progress.inc(1);
    let mut matches = Vec::new();
    let mut failure = None;
    for sides in pairings.into_iter().take_while(|_| !stop.is_requested()) {
        progress.set_message(sides.map(|side| field.names[side].as_str()).join(" against "));
        let terms = Match::new(&players[sides[0]], &players[sides[1]]).games(games);
        let terms = request.opening_moves.map(usize::from).into_iter().fold(terms, Match::opening_moves);
        let terms = terms.openings(openings.as_deref().unwrap_or_default());
        let terms = terms.seed(context.seed()).sprt(sprt).stop_on(&stop).on_game(&advance);
        let (result, outcome) = terms.play_until_failure();
        matches.push((sides, result));
        if let Err(error) = outcome {
            failure = Some(error);
            break;
        }
    }
    progress.finish_and_clear();
    matches.retain(|(_, played)| !played.games().is_empty());
    if matches.is_empty() {
        failure.map_or(Ok(()), Err)?;
        context.warn("stopped before any game had ended, so there is nothing to report or to save");
        return Ok(());
    }

    let save = |path| save(path, &field.records(&rules, &matches), context);
    let saved = request.save.as_deref().map_or(Ok(()), save);
    let reported = field.report(&matches, sprt, context);
    saved?;
    match failure {
        Some(error) => Err(error.advising("The results are those of the games that had ended by then.")),
        None => reported,
    }
}

fn save(path: &Path, records: &[Record], context: &Context<'_>) -> Result<()> {
    record::write(path, records, &context.registry)?.into_iter().for_each(|warning| context.warn(warning));
    Ok(())
}

impl Field {
    fn read(request: &Request, context: &Context<'_>) -> Result<Self> {
        let usual = EngineClock::default();
        let duration = |milliseconds: u32| Duration::from_millis(milliseconds.into());
        let turn = request.engine_time.map_or(usual.turn, duration);
        let margin = request.engine_margin.map_or(usual.margin, duration);
        let start = request.engine_start.map_or(usual.start, duration);
        let player = |text: &String| match context.player(text)? {
            PlayerSpec::Engine { program, .. } => {
                Ok(PlayerSpec::Engine { program, clock: EngineClock { turn, margin, start } })
            }
            other => Ok(other),
        };
        match (&request.players[..], request.checkpoints) {
            ([run], Some(most)) => Self::of_checkpoints(run, most.count(), context),
            ([.., last], None) if request.sprt.is_some() && last.parse::<EloBounds>().is_ok() => {
                Err(Error::input(format!("write --sprt={last}, with the equals sign")))
            }
            (names @ [_, _, ..], None) => {
                Ok(Self { names: names.to_vec(), specs: names.iter().map(player).collect::<Result<_>>()?, run: None })
            }
            _ => Err(Error::input("give two or more players, or one run with --checkpoints or --checkpoints=N")),
        }
    }

    fn of_checkpoints(text: &str, most: usize, context: &Context<'_>) -> Result<Self> {
        let player = PlayerString::parse(text)?;
        let name = player.name();
        let Subject { run, stages, .. } = Subject::load(Path::new(name), most, &context.registry)?;
        let too_few = || Error::input(format!("{name} is not a run's folder with several checkpoints"));
        let run = run.filter(|_| stages.len() > 1).ok_or_else(too_few)?;
        let options = if player.has_options() { "" } else { "sims=0" };
        let last = context.player(&player.with_options(options)?)?;
        let games: Vec<_> = stages.iter().map(|stage| stage.games).collect();
        Ok(Self {
            names: games.iter().map(|games| format!("after {games} games")).collect(),
            specs: stages.into_iter().map(|stage| last.with_model(stage.model)).collect(),
            run: Some((run, games)),
        })
    }

    fn records(&self, rules: &Rules, matches: &[([usize; 2], MatchResult)]) -> Vec<Record> {
        let record = |[a, b]: [usize; 2], game: &MatchGame| Record {
            players: if game.side == Side::First { [a, b] } else { [b, a] }.map(|side| self.names[side].clone()),
            declared: game.reason.as_ref().map(|_| game.result),
            reason: game.reason.clone(),
            ..Record::new(&rules.allowing(&game.actions), game.actions.clone())
        };
        matches.iter().flat_map(|(sides, played)| played.games().iter().map(|game| record(*sides, game))).collect()
    }

    fn report(&self, matches: &[([usize; 2], MatchResult)], sprt: Option<Sprt>, context: &Context<'_>) -> Result<()> {
        let meetings: Vec<_> = matches.iter().map(|(sides, played)| (*sides, played.pairs())).collect();
        let ratings =
            elo::ratings(self.names.len(), &meetings, &mut random::generator(context.seed(), Purpose::Match, &[]));
        for ((loser, reason), count) in self.concessions(matches) {
            let text = format!("{loser} lost {count} of its games off the board: {reason}");
            if reason == record::RESIGNED { context.note(text) } else { context.warn(text) }
        }
        for (sides, played) in matches {
            for (place, name) in sides.map(|side| &self.names[side]).into_iter().enumerate() {
                let disputes: Vec<_> = played.games().iter().filter_map(|game| game.disputes[place].as_ref()).collect();
                if let Some(first) = disputes.first() {
                    context.warn(format!("{name} disputes {} of its results; in the first, {first}", disputes.len()));
                }
            }
        }
        if matches.iter().any(|(_, played)| played.pairs().len() < played.games().len() / 2) {
            context.warn(
                "some games were the same, and count only once in the intervals; give more --opening-moves or --openings",
            );
        }
        context.report(Report::Arena(&Standings {
            pairings: matches.iter().map(|(sides, played)| self.pairing(*sides, played, sprt, &ratings)).collect(),
            ratings: self.names.iter().map(String::as_str).zip(ratings.iter().copied()).collect(),
            is_of_one_run: self.run.is_some(),
        }))?;
        let Some((run, games)) = &self.run else { return Ok(()) };
        let along = |value: fn(&Estimate) -> Option<f64>| -> Vec<_> {
            games.iter().zip(&ratings).filter_map(|(&games, rating)| Some((games as f64, value(rating)?))).collect()
        };
        let band =
            along(|rating| rating.low).into_iter().chain(along(|rating| rating.high).into_iter().rev()).collect();
        let curves = vec![Curves { band, ..Curves::unnamed([along(|rating| Some(rating.mean)), Vec::new()]) }];
        let axes = [Axis { name: "Elo", unit: "above the first checkpoint", span: Span::Data }; 2];
        store::create_folder(&run.plots())?;
        let chart = Chart { title: "Elo through training", x_label: "Games learned from", axes, curves };
        context.note(format!("The chart is {}", chart.save(&run.plots(), "elo")?.files[0].display()));
        Ok(())
    }

    /// How often each player has lost for each reason other than the board.
    fn concessions<'a>(&'a self, matches: &'a [([usize; 2], MatchResult)]) -> BTreeMap<(&'a str, &'a str), usize> {
        let mut counts = BTreeMap::new();
        for (sides, game) in
            matches.iter().flat_map(|(sides, played)| played.games().iter().map(move |game| (sides, game)))
        {
            let loser = self.names[sides[usize::from(game.outcome() > 0.0)]].as_str();
            game.reason.iter().for_each(|reason| *counts.entry((loser, reason.as_str())).or_default() += 1);
        }
        counts
    }

    fn pairing(
        &self,
        [a, b]: [usize; 2],
        played: &MatchResult,
        sprt: Option<Sprt>,
        ratings: &[Estimate],
    ) -> Pairing<'_> {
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
            as_first: played.tally_as(Side::First),
            as_second: played.tally_as(Side::Second),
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
