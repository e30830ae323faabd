//! `zerokiln arena`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, value_parser};
use serde_json::{Value, json};

use super::output::{bar, note, print, table, warn};
use super::{Context, PLAYER_HELP, bot, no_game, refuse_to_overwrite};
use crate::arena::{Match, MatchGame, MatchResult};
use crate::formats::record::{self, Record};
use crate::game::{Options, Rules, Side};
use crate::inspect::Subject;
use crate::player::{EngineClock, PlayerSpec};
use crate::random::{self, Purpose};
use crate::report::{Axis, Chart, Curves, Figure, Span};
use crate::stats::elo::{self, Sprt};
use crate::stats::{Estimate, Tally};
use crate::store::{self, RunFolder};
use crate::{Error, Result};

const GAMES: usize = 100;
const SPRT_GAMES: usize = 10_000;

/// Match players against each other, or rate a run's checkpoints
#[derive(Args)]
#[command(after_help = "Examples:\n  zerokiln arena gomoku9 alphabeta:depth=3 --games 100\n  \
                        zerokiln arena runs/gomoku9 --checkpoints")]
pub struct Arguments {
    #[arg(required = true, value_name = "PLAYER", help = PLAYER_HELP)]
    players: Vec<String>,
    /// The game [default: the first model's]
    #[arg(long)]
    game: Option<String>,
    /// The games between each two players [default: 100, two for each of the --openings, or at most 10000 with --sprt]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    games: Option<u32>,
    /// The random moves with which each pair of games begins [default: the game's own number]
    #[arg(long, value_name = "N")]
    opening_moves: Option<u8>,
    /// Begin the games with those of this file: records, or an opening on each line
    #[arg(long, value_name = "FILE", conflicts_with = "opening_moves")]
    openings: Option<PathBuf>,
    /// Stop once it is clear whether the first player leads by LOW or by HIGH Elo, with 5% of error either way
    #[arg(long, value_name = "LOW,HIGH", num_args = 0..=1, require_equals = true, default_missing_value = "0,50", value_parser = bounds)]
    sprt: Option<Sprt>,
    /// Rate up to N checkpoints of one run, as raw policies unless the PLAYER has options, and plot their Elo
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "8", value_parser = value_parser!(u8).range(2..))]
    checkpoints: Option<u8>,
    /// Write the games to this file: .jsonl, .pgn, .sgf or .txt
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "save")]
    force: bool,
    /// The milliseconds for a move that an outside engine is told
    #[arg(long, value_name = "MS", default_value_t = 1000)]
    engine_time: u32,
    /// The milliseconds that it may take beyond those before it loses
    #[arg(long, value_name = "MS", default_value_t = 2000)]
    engine_margin: u32,
}

fn bounds(text: &str) -> Result<Sprt> {
    match text.split(',').map(|number| number.trim().parse()).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[low, high]) if -1000.0 <= low && low < high && high <= 1000.0 => Ok(Sprt { low, high }),
        _ => Err(Error::input("expected two Elo differences within ±1000, the lower first, such as 0,50")),
    }
}

/// Who plays, and if they are checkpoints their run and the games that each has learned from.
struct Field {
    names: Vec<String>,
    specs: Vec<PlayerSpec>,
    run: Option<(RunFolder, Vec<u64>)>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    arguments.save.as_deref().map_or(Ok(()), |path| refuse_to_overwrite(path, arguments.force))?;
    let field = Field::read(arguments, context)?;
    let of_model = field.specs.iter().find_map(PlayerSpec::rules);
    let rules = context.game(arguments.game.as_deref(), of_model)?.ok_or_else(no_game)?;
    let players = field.specs.iter().map(|spec| bot(spec, &rules)).collect::<Result<Vec<_>>>()?;
    let openings = arguments.openings.as_deref().map(|path| record::read_openings(path, &rules)).transpose()?;
    let games = match (arguments.games, &openings) {
        (Some(games), _) => games as usize,
        (None, Some(openings)) => 2 * openings.len(),
        (None, None) if arguments.sprt.is_some() => SPRT_GAMES,
        (None, None) => GAMES,
    };

    let pairings: Vec<_> = (0..players.len()).flat_map(|a| (a + 1..players.len()).map(move |b| [a, b])).collect();
    if let Some(path) = &arguments.save {
        // A file that cannot be written, or cannot hold the games, shows before they are played.
        record::encode(
            path,
            &vec![Record::new(&rules, Vec::new()); (pairings.len() * games).min(2)],
            &context.registry,
        )?;
        store::check_writable(path)?;
    }
    let stop = context.watch_for_interruption()?;
    let progress = bar((pairings.len() * games) as u64);
    let advance = || progress.inc(1);
    let mut matches = Vec::new();
    let mut failure = None;
    for sides in pairings.into_iter().take_while(|_| !stop.is_requested()) {
        progress.set_message(sides.map(|side| field.names[side].as_str()).join(" against "));
        let terms = Match::new(&players[sides[0]], &players[sides[1]]).games(games);
        let terms = arguments.opening_moves.map(usize::from).into_iter().fold(terms, Match::opening_moves);
        let terms = terms.openings(openings.as_deref().unwrap_or_default());
        let terms = terms.seed(context.seed()).sprt(arguments.sprt).stop_on(&stop).on_game(&advance);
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
        warn("stopped before any game had ended, so there is nothing to report or to save");
        return Ok(());
    }

    let save = |path| save(path, &field.records(&rules, &matches), context);
    let saved = arguments.save.as_deref().map_or(Ok(()), save);
    let reported = field.report(&matches, arguments.sprt, context);
    saved?;
    match failure {
        Some(error) => Err(error.advising("The results are those of the games that had ended by then.")),
        None => reported,
    }
}

fn save(path: &Path, records: &[Record], context: &Context) -> Result<()> {
    record::write(path, records, &context.registry)?.into_iter().for_each(warn);
    Ok(())
}

impl Field {
    fn read(arguments: &Arguments, context: &Context) -> Result<Self> {
        let [turn, margin] =
            [arguments.engine_time, arguments.engine_margin].map(|ms| Duration::from_millis(ms.into()));
        let player = |text: &String| match context.player(text)? {
            PlayerSpec::Engine { program, .. } => {
                Ok(PlayerSpec::Engine { program, clock: EngineClock { turn, margin } })
            }
            other => Ok(other),
        };
        match (&arguments.players[..], arguments.checkpoints) {
            ([run], Some(most)) => Self::of_checkpoints(run, most.into(), context),
            ([.., last], None) if arguments.sprt.is_some() && bounds(last).is_ok() => {
                Err(Error::input(format!("write --sprt={last}, with the equals sign")))
            }
            (names @ [_, _, ..], None) => {
                Ok(Self { names: names.to_vec(), specs: names.iter().map(player).collect::<Result<_>>()?, run: None })
            }
            _ => Err(Error::input("give two or more players, or one run with --checkpoints or --checkpoints=N")),
        }
    }

    fn of_checkpoints(text: &str, most: usize, context: &Context) -> Result<Self> {
        let (name, _) = Options::split(text)?;
        let Subject { run, stages, .. } = Subject::load(Path::new(name), most, &context.registry)?;
        let too_few = || Error::input(format!("{name} is not a run's folder with several checkpoints"));
        let run = run.filter(|_| stages.len() > 1).ok_or_else(too_few)?;
        let last = context.player(&if name == text.trim() { format!("{name}:sims=0") } else { text.to_owned() })?;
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
            ..Record::new(rules, game.actions.clone())
        };
        matches.iter().flat_map(|(sides, played)| played.games().iter().map(|game| record(*sides, game))).collect()
    }

    fn report(&self, matches: &[([usize; 2], MatchResult)], sprt: Option<Sprt>, context: &Context) -> Result<()> {
        let meetings: Vec<_> = matches.iter().map(|(sides, played)| (*sides, played.pairs())).collect();
        let ratings =
            elo::ratings(self.names.len(), &meetings, &mut random::generator(context.seed(), Purpose::Match, &[]));
        for ((loser, reason), count) in self.concessions(matches) {
            note(format!("{loser} lost {count} of its games off the board: {reason}"));
        }
        for (sides, played) in matches {
            for (place, name) in sides.map(|side| &self.names[side]).into_iter().enumerate() {
                let disputes: Vec<_> = played.games().iter().filter_map(|game| game.disputes[place].as_ref()).collect();
                if let Some(first) = disputes.first() {
                    note(format!("warning: {name} disputes {} of its results; in the first, {first}", disputes.len()));
                }
            }
        }
        if matches.iter().any(|(_, played)| played.repeats_itself()) {
            note(
                "warning: some games were the same, so the intervals are too narrow; give more --opening-moves or --openings".to_owned(),
            );
        }
        if context.common.json {
            matches.iter().try_for_each(|(sides, played)| print(self.record(*sides, played, sprt, &ratings)))?;
        } else {
            self.show(matches, sprt, &ratings)?;
        }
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
        note(format!("The chart is {}", chart.save(&run.plots(), "elo")?.files[0].display()));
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

    fn record(&self, [a, b]: [usize; 2], played: &MatchResult, sprt: Option<Sprt>, ratings: &[Estimate]) -> Value {
        let (Tally { wins, draws, losses }, elo) = (played.tally(), played.elo_estimate());
        let mut line = json!({
            "player": self.names[a], "opponent": self.names[b],
            "games": played.games().len(), "wins": wins, "draws": draws, "losses": losses,
            "elo": elo.mean, "elo_low": elo.low, "elo_high": elo.high,
            "player_rating": ratings[a].mean,
            "player_rating_low": ratings[a].low, "player_rating_high": ratings[a].high,
            "opponent_rating": ratings[b].mean,
            "opponent_rating_low": ratings[b].low, "opponent_rating_high": ratings[b].high,
        });
        if let Some(sprt) = sprt {
            line["sprt"] = json!(sprt.verdict(&played.pairs()).map(|is_high| if is_high { "high" } else { "low" }));
            line["llr"] = json!(sprt.evidence(&played.pairs()));
        }
        line
    }

    fn show(&self, matches: &[([usize; 2], MatchResult)], sprt: Option<Sprt>, ratings: &[Estimate]) -> Result<()> {
        let elo = |elo: Estimate| {
            let interval =
                elo.bounds().filter(|(low, high)| low < high).map(|(low, high)| format!("{low:+.0} to {high:+.0}"));
            [format!("{:+.0}", elo.mean), interval.unwrap_or_default()]
        };
        let row = |(sides, played): &([usize; 2], MatchResult)| {
            let Tally { wins, draws, losses } = played.tally();
            let names = sides.map(|side| self.names[side].clone());
            [&names[..], &[wins, draws, losses].map(|count| count.to_string()), &elo(played.elo_estimate())].concat()
        };
        if self.run.is_none() {
            print(table(
                &["Player", "Opponent", "Wins", "Draws", "Losses", "Elo", "95% interval"],
                matches.iter().map(row),
            ))?;
        }
        for (sprt @ Sprt { low, high }, ([a, b], played)) in sprt.into_iter().cycle().zip(matches) {
            let answer = match sprt.verdict(&played.pairs()) {
                Some(true) => format!("{high:+} Elo rather than {low:+}"),
                Some(false) => format!("{low:+} Elo rather than {high:+}"),
                None => "no clear answer".to_owned(),
            };
            print(format!(
                "SPRT of {} against {}: {answer} after {} games",
                self.names[*a],
                self.names[*b],
                played.games().len()
            ))?;
        }
        if self.names.len() == 2 && self.run.is_none() {
            return Ok(());
        }
        let rows =
            self.names.iter().zip(ratings).map(|(name, rating)| [std::slice::from_ref(name), &elo(*rating)].concat());
        print(format!("\n{}", table(&["Player", "Rating", "95% interval"], rows)))
    }
}
