//! The program's own parsers as functions of bytes, for `cargo fuzz` and for the tests. Each may refuse its input, but
//! must not panic, hang or allocate without bound.

use std::io::{self, Cursor};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use crate::eval::Batch;
use crate::formats::record::{self, Given, Reader, Record};
use crate::formats::{self, EnginePlayer};
use crate::game::{Position, Registry, Rules};
use crate::nn::{Backend, Cpu, Model, ModelFile, NetworkConfig};
use crate::player::{Opened, PlayerSpec};
use crate::search::{Limits, SearchResult};
use crate::{Result, games};

static REGISTRY: LazyLock<Registry> = LazyLock::new(games::registry);

/// A file of games, whose extension is the text before the first space. What is read must be written and read again.
pub fn records(bytes: &[u8]) {
    let (extension, text) = bytes.split_at(bytes.iter().position(|&byte| byte == b' ').unwrap_or(0));
    let name = format!("games.{}", String::from_utf8_lossy(extension));
    let given = Given { annotations: true, ..Given::default() };
    let records = Reader::new(Path::new(&name), text.get(1..).unwrap_or_default(), &REGISTRY, given);
    for record in records.map_while(Result::ok).flatten() {
        // To find dead stones, a network would play the game out, which is slow and no part of a parser.
        let record = Record { dead: Some(record.dead.unwrap_or_default()), ..record };
        record.position().picture();
        record::encode_natively(&record, &REGISTRY).expect("every game has a format that holds it");
    }
}

/// A GAME string, which must lead to a game that reads its own name; and a PLAYER string.
pub fn names(bytes: &[u8]) {
    static MODEL: LazyLock<Opened> = LazyLock::new(|| {
        let config = NetworkConfig { blocks: 0, channels: 1, ..NetworkConfig::default() };
        let model = Model::random(&game("gomoku:size=5"), &config, 0);
        (model, Arc::new(cpu()))
    });
    let text = String::from_utf8_lossy(bytes);
    if let Ok(rules) = REGISTRY.rules(&text) {
        assert_eq!(game(&rules.name()).name(), rules.name());
        let start = rules.start();
        start.legal_actions().into_iter().take(50).for_each(|action| drop(start.then(action).picture()));
    }
    match PlayerSpec::parse_with(&text, &mut |_| Ok(MODEL.clone())) {
        // That would start a program.
        Ok(PlayerSpec::Engine { .. }) | Err(_) => {}
        Ok(player) => drop(player.for_game(MODEL.0.rules())),
    }
}

/// What a Gomocup manager sends.
pub fn gomocup(bytes: &[u8]) {
    talk("gomoku", bytes);
}

/// What a UCI manager sends.
pub fn uci(bytes: &[u8]) {
    talk("chess", bytes);
}

/// What a GTP manager sends, in each of the protocol's games.
pub fn gtp(bytes: &[u8]) {
    ["go", "othello", "hex"].into_iter().for_each(|game| talk(game, bytes));
}

/// A model's file. One that loads must evaluate a position.
pub fn model(bytes: &[u8]) {
    if let Ok(ModelFile { model, .. }) = ModelFile::from_bytes(bytes, &REGISTRY) {
        let mut batch = Batch::of(model.encoding(), [&model.rules().start()]);
        cpu().load(&model).evaluate(&mut batch).expect("the CPU does not fail");
    }
}

fn talk(name: &str, bytes: &[u8]) {
    formats::serve_engine(&game(name), &mut FirstMove, Cursor::new(bytes.to_vec()), io::sink())
        .expect("the pipes hold");
}

fn game(name: &str) -> Rules {
    REGISTRY.rules(name).expect("the game exists")
}

fn cpu() -> Cpu {
    Cpu::open().expect("the CPU opens")
}

struct FirstMove;

impl EnginePlayer for FirstMove {
    fn prepare(&mut self, _: &Rules) -> Result<()> {
        Ok(())
    }

    fn forget(&mut self) {}

    fn choose(&mut self, position: &Position, _: Limits<'_>) -> Result<SearchResult> {
        Ok(SearchResult::of(position.legal_actions()[0]))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{self, Purpose};

    /// The fuzzer's seeds, and seeded mutations of them.
    #[test]
    fn no_seed_and_no_mutation_of_one_breaks_a_parser() {
        type Target = (&'static str, fn(&[u8]));
        let targets: [Target; 6] = [
            ("records", records),
            ("names", names),
            ("gomocup", gomocup),
            ("uci", uci),
            ("gtp", gtp),
            ("model", model),
        ];
        for (name, target) in targets {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/fuzz").join(name);
            for entry in std::fs::read_dir(folder).unwrap() {
                let seed = std::fs::read(entry.unwrap().path()).unwrap();
                let mut rng = random::generator(0, Purpose::Check, &[]);
                target(&seed);
                for _ in 0..100 {
                    let (mut bytes, [from, to]) = (seed.clone(), [(); 2].map(|()| rng.random_range(0..seed.len())));
                    bytes[to] = if rng.random() { seed[from] } else { rng.random() };
                    target(&bytes);
                    target(&bytes[..from]);
                }
            }
        }
    }
}
