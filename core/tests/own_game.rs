//! A game from outside the crate brings a model, a record format and a protocol, as the built-in games do.

use std::io::Cursor;
use std::path::Path;
use std::sync::LazyLock;

use zerokiln_core::formats::record::{self, Given, Reader, Record};
use zerokiln_core::formats::{self, EnginePlayer};
use zerokiln_core::game::{
    Action, BuiltInModel, Grid, GtpDialect, Options, Picture, Protocol, RecordFormat, Shape, Side, Turn,
};
use zerokiln_core::games::{self, Gomoku};
use zerokiln_core::nn::NetworkConfig;
use zerokiln_core::player::Difficulty;
use zerokiln_core::search::Limits;
use zerokiln_core::{Bot, Error, Game, Model, Position, Registry, Result, Rules, SearchResult};

/// Stands for a file that `include_bytes!` would bring.
static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("nim7.safetensors");
    Model::random(&Rules::new(Nim(7)), &NetworkConfig::default(), 0).save(&path).unwrap();
    std::fs::read(path).unwrap()
});

/// Take one or two of a row of stones; whoever takes the last wins.
struct Nim(usize);

impl Nim {
    fn from_options(options: &mut Options) -> Result<Self> {
        options.number("stones", 7, 3..=20).map(Self)
    }
}

impl Game for Nim {
    type State = (usize, Side);

    fn name(&self) -> String {
        format!("nim:stones={}", self.0)
    }

    fn shape(&self) -> Shape {
        Shape { height: 1, width: self.0, input_planes: 1, action_planes: 1, extra_actions: 0 }
    }

    fn start(&self) -> Self::State {
        (self.0, Side::First)
    }

    fn turn(&self, &(stones, mover): &Self::State) -> Turn {
        if stones == 0 { Turn::Won(!mover) } else { Turn::Move(mover) }
    }

    fn legal(&self, &(stones, _): &Self::State, actions: &mut Vec<Action>) {
        actions.extend((0..stones.min(2)).map(Action::new));
    }

    fn play(&self, state: &mut Self::State, action: Action) {
        *state = (state.0 - action.index() - 1, !state.1);
    }

    fn encode(&self, &(stones, _): &Self::State, planes: &mut [f32]) {
        planes[..stones].fill(1.0);
    }

    fn action_name(&self, _: &Self::State, action: Action) -> String {
        (action.index() + 1).to_string()
    }

    fn picture(&self, _: &Self::State) -> Picture {
        Picture::new(Grid::Cells, self.0, 1)
    }

    fn models() -> Vec<BuiltInModel> {
        vec![BuiltInModel { name: "nim7", bytes: &MODEL }]
    }

    fn record_formats() -> Vec<RecordFormat> {
        vec![RecordFormat::Custom { extension: "nim", read: read_nim, write: write_nim }]
    }

    fn protocol(&self) -> Protocol {
        Protocol::Gtp(GtpDialect::Plain)
    }
}

/// `5 - 2 - 1` is a game of five stones, and `? - 2` one whose stones are not stated.
fn read_nim(text: &str) -> Result<(String, Vec<String>)> {
    let (stones, moves) = text.trim().split_once(" - ").ok_or_else(|| Error::input("nothing is taken"))?;
    let game = if stones == "?" { "nim".to_owned() } else { format!("nim:stones={stones}") };
    Ok((game, moves.split(" - ").map(str::to_owned).collect()))
}

fn write_nim(position: &Position) -> String {
    let rules = position.rules();
    format!("{} - {}\n", rules.shape().width, rules.start().line_names(position.moves()).join(" - "))
}

fn registry() -> Registry {
    games::registry().with("nim", Nim::from_options)
}

#[test]
fn its_model_is_known_by_name_and_is_its_hard_opponent() {
    let registry = registry();
    let mut bot = Bot::load("nim7:sims=200", None, &registry).unwrap();
    assert_eq!(bot.best_move(&["2", "1"]).unwrap(), "1");
    assert_eq!(Difficulty::Hard.player(&registry.rules("nim").unwrap(), &registry), "nim7");
    assert!(Model::load("nim7", &games::registry()).is_err());
}

#[test]
fn a_built_in_game_brings_its_models_to_any_registry() {
    let registry = Registry::default().with("gomoku", Gomoku::from_options);
    assert!(Model::load("gomoku9", &registry).is_ok());
    assert!(Model::load("chess", &registry).is_err_and(|error| error.to_string().ends_with("renju")));
}

#[test]
fn its_record_format_is_written_and_read_and_holds_no_other_game() {
    let registry = registry();
    let path = Path::new("game.nim");
    let rules = registry.rules("nim:stones=5").unwrap();
    let game = Record::from_moves(&rules, "2 1").unwrap();
    let (name, text) = record::encode_natively(&game, &registry).unwrap();
    assert_eq!([name, text], ["nim.nim", "5 - 2 - 1\n"]);

    let read = |text: &str, given| Reader::new(path, text.as_bytes(), &registry, given).all(&mut drop);
    for (text, given) in [("5 - 2 - 1", Given::default()), ("? - 2 - 1", Given::of_game(Some(&rules)))] {
        let copy = read(text, given).unwrap().remove(0);
        assert_eq!(copy.rules.name(), "nim:stones=5");
        assert_eq!(copy.actions, game.actions);
    }
    assert!(read("5 - 3", Given::default()).is_err_and(|error| error.to_string().contains("move 1")));

    let refusal = |path, records: &[Record]| record::encode(path, records, &registry).err().unwrap().to_string();
    let chess = Record::from_moves(&registry.rules("chess").unwrap(), "e2e4").unwrap();
    assert!(refusal(path, &[chess]).contains("cannot hold chess"));
    assert!(refusal(path, &[game.clone(), game.clone()]).contains("cannot hold several games"));
    assert!(refusal(Path::new("game.sgf"), &[game]).contains("cannot hold nim"));
}

struct TakesOne;

impl EnginePlayer for TakesOne {
    fn prepare(&mut self, _: &Rules) -> Result<()> {
        Ok(())
    }

    fn forget(&mut self) {}

    fn choose(&mut self, _: &Position, _: Limits<'_>) -> Result<SearchResult> {
        Ok(SearchResult::of(Action::new(0)))
    }
}

#[test]
fn its_engine_speaks_its_protocol() {
    let exchanges = [
        ("boardsize 9", "? unacceptable size"),
        ("boardsize 3", "="),
        ("play b 2", "="),
        ("play b 1", "? illegal move"),
        ("genmove w", "= 1"),
        ("genmove b", "= pass"),
        ("final_score", "= W+"),
        ("undo", "="),
        ("clear_board", "="),
        ("fixed_handicap 2", "? unknown command"),
    ];
    let script = Cursor::new(exchanges.map(|(command, _)| command).join("\n"));
    let mut output = Vec::new();
    formats::serve_engine(&Rules::new(Nim(3)), &mut TakesOne, script, &mut output).unwrap();
    let output = String::from_utf8(output).unwrap();
    let answers: Vec<_> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    assert_eq!(answers, exchanges.map(|(_, answer)| answer));
}
