//! Games, positions and records for the page.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use super::library::{Kind, name_of};
use super::searches::MAX_VISITS;
use crate::config::presets;
use crate::formats::record::{self, Given, Reader, Record};
use crate::game::{Line, Point, Position, Rules};
use crate::player::{self, Difficulty, PlayerSpec};
use crate::random::{self, Purpose};
use crate::{Bot, Error, Result};

/// The most games of one file that are offered.
const GAMES_OF_A_FILE: usize = 500;

/// The moves of the game that illustrates a game on the start screen.
const SAMPLE_MOVES: usize = 14;

/// The position after some moves.
#[derive(Deserialize)]
pub struct Place {
    game: String,
    moves: Vec<String>,
}

impl Site {
    pub(super) fn record(&self, place: &Place) -> Result<Record> {
        let rules = self.registry.rules(&place.game)?;
        Ok(Record::new(&rules, rules.parse_moves(&place.moves)?))
    }

    /// What there is to choose from.
    pub(super) fn setup(&self) -> Value {
        let describe = |name: &str| {
            let (rules, options) = self.registry.describe(name).ok()?;
            let small = presets::game_of(name).and_then(|game| self.registry.rules(&game).ok());
            let sample = picture(&sample(small.as_ref().unwrap_or(&rules)).ok()?);
            Some(json!({"name": name, "title": rules.title(), "options": options, "sample": sample}))
        };
        let served = self.library.entries().into_iter().filter(|entry| entry.kind != Kind::Study);
        let models: Vec<_> =
            player::built_in_names().map(str::to_owned).chain(served.map(|entry| name_of(&entry.path))).collect();
        json!({"games": self.registry.names().filter_map(describe).collect::<Vec<_>>(), "models": models, "max_visits": MAX_VISITS})
    }

    pub(super) fn position(&self, place: &Place) -> Result<Value> {
        let Record { rules, actions, .. } = self.record(place)?;
        let (mut position, mut movers) = (rules.start(), Vec::new());
        for action in actions {
            movers.push(position.turn().mover().map(|side| side.index()));
            position.play(action);
        }
        let mut answer = record::describe(&rules, &position);
        answer["movers"] = json!(movers);
        answer["legal"] = position.legal_actions().into_iter().map(|action| position.action_name(action)).collect();
        answer["picture"] = picture(&position);
        answer["counts"] = json!(position.score().map(|(what, _)| what));
        (answer["title"], answer["about"]) = (json!(rules.title()), json!(rules.about()));
        answer["easy"] = json!(Difficulty::Easy.player(&rules, &self.registry));
        answer["hard"] = json!(Difficulty::Hard.player(&rules, &self.registry));
        Ok(answer)
    }

    /// The games of an uploaded file, each with its warnings, and why the first that is left out is.
    pub(super) fn open(&self, extension: &str, bytes: &[u8]) -> Result<Value> {
        let name = format!("the file.{extension}");
        let mut games = Vec::new();
        let mut fault = None;
        for read in Reader::new(Path::new(&name), bytes, &self.registry, Given::default()).take(GAMES_OF_A_FILE) {
            match read? {
                Ok(record) => {
                    let mut game = record.to_json();
                    game["warnings"] = record.warnings.iter().map(Error::to_string).collect();
                    games.push(game);
                }
                Err(error) => fault = fault.or(Some(error)),
            }
        }
        if games.is_empty() {
            return Err(fault.unwrap_or_else(|| Error::input(format!("{name} holds no game"))));
        }
        Ok(json!({"games": games, "fault": fault.map(|error| error.to_string())}))
    }

    /// A record as a file in its game's own format.
    pub(super) fn save(&self, line: &str) -> Result<Value> {
        let (name, text) = record::encode_natively(&Record::parse(line, &self.registry, None)?, &self.registry)?;
        Ok(json!({"name": name, "text": text}))
    }
}

/// A game that has got under way.
fn sample(rules: &Rules) -> Result<Position> {
    let mut bot = Bot::new(&PlayerSpec::baseline(rules).1, rules)?;
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let mut position = rules.after(&rules.random_opening(3, &mut rng));
    for _ in 0..SAMPLE_MOVES {
        if position.turn().mover().is_some() {
            position = position.then(bot.analyze(&position)?.action);
        }
    }
    Ok(position)
}

pub fn point(Point { x, y }: Point) -> [usize; 2] {
    [x, y]
}

fn picture(position: &Position) -> Value {
    let picture = position.picture();
    let lines = |lines: &[Line]| -> Value {
        lines
            .iter()
            .map(|line| json!({"ends": line.ends.map(point), "side": line.side.map(|side| side.index())}))
            .collect()
    };
    let points = |points: &[Point]| points.iter().copied().map(point).collect::<Vec<_>>();
    let pieces = picture
        .pieces
        .iter()
        .map(|piece| json!({"at": point(piece.at), "side": piece.side.index(), "kind": piece.kind}));
    let targets = picture.targets.iter().map(|target| {
        json!({"move": position.action_name(target.action), "at": point(target.at), "from": target.from.map(point)})
    });
    json!({
        "grid": format!("{:?}", picture.grid).to_lowercase(),
        "columns": picture.columns, "rows": picture.rows, "sides": picture.sides,
        "pieces": pieces.collect::<Value>(), "targets": targets.collect::<Value>(),
        "lines": lines(&picture.lines), "guides": lines(&picture.guides),
        "marks": points(&picture.marks), "barred": points(&picture.barred),
    })
}
