//! `zerokiln arena`

mod standings;

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::Args;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub use self::standings::{Hypothesis, Pairing, Standings, TableShare};
use super::fields::{Bounded, refuse_together, refuse_without};
use super::{Context, PLAYER_HELP, no_game, refuse_to_overwrite};
use crate::evaluation::{Match, MatchResult};
use crate::formats::record::{self, Record};
use crate::inspect::Subject;
use crate::player::{EngineClock, PlayerSpec, PlayerString};
use crate::stats::elo::Sprt;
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
    /// The games of each match [default: about 100, one for each seat in each of the --openings, or at most 10000 with --sprt]
    #[arg(long, value_name = "N")]
    games: Option<Bounded<1, 1_000_000>>,
    /// The random moves with which each round of games begins [default: the game's own number]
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

/// Who plays, and if they are checkpoints their run and the games that each has learned from.
struct Field {
    names: Vec<String>,
    specs: Vec<PlayerSpec>,
    run: Option<(RunFolder, Vec<u64>)>,
}

/// A match, and its players by their places in the field.
struct Meeting {
    players: Vec<usize>,
    result: MatchResult,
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
    let seats = rules.players();
    if seats == 1 && sprt.is_some() {
        return Err(Error::input("--sprt tests a lead in Elo, but a game for one is judged by its score; use --games"));
    }
    let games = match (request.games, &openings) {
        (Some(games), _) => games.count(),
        (None, Some(openings)) => seats * openings.len(),
        (None, None) if request.sprt.is_some() => SPRT_GAMES,
        (None, None) => GAMES.next_multiple_of(seats),
    };

    // A test or a rating compares two players, of whom the second then takes all other seats.
    let is_for_shares = seats > 2 && sprt.is_none() && field.run.is_none();
    let tables = combinations(players.len(), if is_for_shares { seats.min(players.len()) } else { 2 });
    if let Some(path) = &request.save {
        // A file that cannot be written, or cannot hold the games, shows before they are played.
        record::encode(path, &vec![Record::new(&rules, Vec::new()); (tables.len() * games).min(2)], &context.registry)?;
        store::check_writable(path)?;
    }
    let stop = context.caller.watch_for_interruption()?;
    let progress = context.bar((tables.len() * games) as u64);
    let advance = || progress.inc(1);
    let mut matches = Vec::new();
    let mut failure = None;
    for table in tables.into_iter().take_while(|_| !stop.is_requested()) {
        progress.set_message(
            table.iter().map(|&player| field.names[player].as_str()).collect::<Vec<_>>().join(" against "),
        );
        let terms = Match::new(&players[table[0]], &players[table[1]]).games(games);
        let terms = table[2..].iter().map(|&player| &players[player]).fold(terms, Match::with);
        let terms = request.opening_moves.map(usize::from).into_iter().fold(terms, Match::opening_moves);
        let terms = terms.openings(openings.as_deref().unwrap_or_default());
        let terms = terms.seed(context.seed()).sprt(sprt).stop_on(&stop).on_game(&advance);
        let (result, outcome) = terms.play_until_failure();
        matches.push(Meeting { players: table, result });
        if let Err(error) = outcome {
            failure = Some(error);
            break;
        }
    }
    progress.finish_and_clear();
    matches.retain(|meeting| !meeting.result.games().is_empty());
    if matches.is_empty() {
        failure.map_or(Ok(()), Err)?;
        context.warn("stopped before any game had ended, so there is nothing to report or to save");
        return Ok(());
    }

    let save = |path| save(path, &field.records(&rules, &matches), context);
    let saved = request.save.as_deref().map_or(Ok(()), save);
    field.warn_of(&matches, context);
    let reported = if is_for_shares {
        field.report_shares(&matches, context)
    } else {
        field.report_pairings(&matches, sprt, context)
    };
    saved?;
    match failure {
        Some(error) => Err(error.advising("The results are those of the games that had ended by then.")),
        None => reported,
    }
}

/// Each set of so many `members` among the numbers below `count`, in rising order.
fn combinations(count: usize, members: usize) -> Vec<Vec<usize>> {
    let extensions =
        |set: Vec<usize>| (set.last().map_or(0, |last| last + 1)..count).map(move |next| [&set[..], &[next]].concat());
    (0..members).fold(vec![Vec::new()], |sets, _| sets.into_iter().flat_map(extensions).collect())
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
            _ => Err(Error::input(
                "give two or more players, or one run with --checkpoints or --checkpoints=N; `benchmark` measures a single player",
            )),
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
}
