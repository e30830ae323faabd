//! Games and positions for the page.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use super::library::Kind;
use super::searches::MAX_VISITS;
use crate::commands::show::Shown;
use crate::config::presets;
use crate::formats::record::{self, Record};
use crate::game::names::{further_options, learned_game};
use crate::game::{Action, Count, Line, Point, Position, Rules, Side};
use crate::player::{self, Difficulty, PlayerSpec};
use crate::random::{self, Purpose};
use crate::referee::{self, Chain};
use crate::{Bot, Model, Result};

/// The moves of the game that illustrates a game on the start screen.
const SAMPLE_MOVES: usize = 14;

/// The position after some moves.
#[derive(Deserialize)]
pub struct Place {
    game: String,
    moves: Vec<String>,
    /// The stones that people have marked dead at the end. Without them a referee finds them.
    dead: Option<Vec<String>>,
}

impl Site {
    pub(super) fn record(&self, place: &Place) -> Result<Record> {
        let rules = self.registry.rules(&place.game)?;
        let record = Record::new(&rules, rules.parse_moves(&place.moves)?);
        match &place.dead {
            Some(names) => record.with_dead(names),
            None => Ok(record),
        }
    }

    /// What there is to choose from.
    pub(super) fn setup(&self) -> Value {
        let describe = |name: &str| {
            let rules = self.registry.rules(name).ok()?;
            let options = self.registry.options(name).ok()?;
            let small = presets::first_of(name).and_then(|(_, game)| self.registry.rules(&game).ok());
            let sample = picture(&sample(small.as_ref().unwrap_or(&rules)).ok()?);
            let customary: BTreeMap<_, _> =
                further_options(&rules.among_people(None).name(), &rules.name()).into_iter().collect();
            Some(
                json!({"name": name, "title": rules.title(), "options": options, "customary": customary, "sample": sample}),
            )
        };
        let served = self.library.entries().into_iter().filter(|entry| entry.kind != Kind::Study);
        let models: Vec<_> = player::built_in_names(&self.registry)
            .map(str::to_owned)
            .chain(served.map(|entry| self.library.name_of(&entry.path)))
            .collect();
        let games: Vec<_> = self.registry.names().filter_map(describe).collect();
        let favourite_game = self.favourite_models().next().map(|(_, model)| model.rules().name());
        json!({
            "games": games, "models": models, "max_visits": MAX_VISITS, "train": self.library.train_command(),
            "favourite_game": favourite_game,
        })
    }

    pub(super) fn position(&self, place: &Place) -> Result<Value> {
        let record = self.record(place)?.settled();
        let Record { rules, actions, .. } = &record;
        let position = record.position();
        let mut answer = Shown::of(&record).line();
        answer["movers"] = json!(movers(rules, actions));
        answer["picture"] = picture(&position);
        answer["counts"] = json!(position.scores().map(|(what, _)| what));
        answer["tally"] = json!(position.count().map(|count| tally(&position, &count)));
        answer["is_duel"] = json!(rules.kind().is_duel());
        answer["title"] = json!(rules.title());
        answer["about"] = json!(rules.about());
        answer["easy"] = json!(Difficulty::Easy.player(rules, &self.registry));
        answer["hard"] = json!(self.hard_player(rules));
        answer["cpuct"] = json!(rules.exploration().cpuct);
        answer["written"] = json!(record::score_sheet(rules, actions).pop());
        Ok(answer)
    }

    /// A model that the user has named for this very game, or else the built-in one, or else one that can play it.
    fn hard_player<'a>(&'a self, rules: &Rules) -> &'a str {
        let usual = Difficulty::Hard.player(rules, &self.registry);
        let able: Vec<_> = self.favourite_models().filter(|(_, model)| model.for_game(rules).is_ok()).collect();
        let exact = able.iter().find(|(_, model)| learned_game(&model.rules().name()) == learned_game(&rules.name()));
        let stand_in = able.first().filter(|_| !player::is_built_in(usual.as_ref(), &self.registry));
        exact.or(stand_in).map_or(usual, |(name, _)| name)
    }

    /// A run that has no checkpoint yet is left out.
    fn favourite_models(&self) -> impl Iterator<Item = (&str, Arc<Model>)> {
        self.favourites
            .iter()
            .filter_map(|favourite| Some((favourite.name.as_str(), favourite.model(&self.library).ok()?)))
    }

    /// The options of a game whose other options are as given. A size may limit another number.
    pub(super) fn options(&self, place: &Place) -> Result<Value> {
        Ok(json!(self.registry.options(&place.game)?))
    }
}

/// The prisoners so far. At the end also the `terms` in their order, and the chains if people may mark them dead.
fn tally(position: &Position, count: &Count) -> Value {
    let picture = position.picture();
    if picture.count.is_none() {
        return json!({"prisoners": count.prisoners});
    }
    let terms: Vec<_> = count.terms.iter().map(|term| json!({"name": term.name, "points": term.points})).collect();
    let names = |chain: &Chain| chain.stones.iter().map(|&at| picture.label(at)).collect::<Vec<_>>();
    let chains = position.played_out().map(|_| referee::chains(position).iter().map(names).collect::<Vec<_>>());
    json!({"prisoners": count.prisoners, "terms": terms, "chains": chains})
}

/// A game that has got under way.
fn sample(rules: &Rules) -> Result<Position> {
    let mut bot = Bot::new(&PlayerSpec::baseline(rules).1, rules)?;
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let mut position = rules.after(&rules.random_opening(3, &mut rng));
    for _ in 0..SAMPLE_MOVES {
        position.play_chance(&mut rng);
        if position.turn().mover().is_some() {
            position = position.then(bot.analyze(&position)?.action);
        }
    }
    position.play_chance(&mut rng);
    Ok(position)
}

/// The index of the side that makes each of a game's `actions`, or `None` for an outcome of chance.
pub fn movers(rules: &Rules, actions: &[Action]) -> Vec<Option<usize>> {
    let play = |position: &mut Position, &action: &Action| {
        let mover = position.turn().mover();
        position.play(action);
        Some(mover.map(Side::index))
    };
    actions.iter().scan(rules.start(), play).collect()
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
    let pieces = picture.pieces.iter().map(
        |piece| json!({"at": point(piece.at), "side": piece.side.index(), "kind": piece.kind, "number": piece.number}),
    );
    let targets = picture.targets.iter().map(|target| {
        json!({"move": position.action_name(target.action), "at": point(target.at), "from": target.from.map(point)})
    });
    json!({
        "grid": format!("{:?}", picture.grid).to_lowercase(),
        "columns": picture.columns, "rows": picture.rows, "sides": position.kind().sides().map(|side| picture.side_name(side)).collect::<Value>(),
        "dice": picture.dice.iter().map(|die| json!({"pips": die.pips, "is_played": die.is_played})).collect::<Value>(),
        "captions": picture.captions.iter().map(|(at, text)| json!({"at": point(*at), "text": text})).collect::<Value>(),
        "pieces": pieces.collect::<Value>(), "targets": targets.collect::<Value>(),
        "lines": lines(&picture.lines), "guides": lines(&picture.guides),
        "marks": points(&picture.marks), "barred": points(&picture.barred), "remark": picture.remark,
        "territory": picture.count.as_ref().map(|count| count.territory.each_ref().map(|own| points(own))),
        "dead": picture.count.as_ref().map(|count| points(&count.dead)),
    })
}
