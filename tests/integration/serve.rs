//! What the server refuses. `tests/web` drives its page in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use crate::common::{Sandbox, number};
use serde_json::{Value, json};

struct Server {
    child: Child,
    address: String,
    token: String,
}

impl Server {
    fn start(sandbox: &Sandbox, paths: &str) -> Self {
        let mut child = sandbox.command(&format!("serve {paths} --port 0 --device cpu")).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (address, token) = url.trim_start_matches("http://").split_once('/').unwrap();
        Self { child, address: address.to_owned(), token: token.to_owned() }
    }

    /// The status, the headers and the body.
    fn send(&self, line: &str, headers: &str, body: &str) -> (u16, String, String) {
        self.send_as_given(&line.replacen('/', &format!("/{}/", self.token), 1), headers, body)
    }

    fn send_as_given(&self, line: &str, headers: &str, body: &str) -> (u16, String, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(
            stream,
            "{line} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), head.to_owned(), body.to_owned())
    }

    fn post(&self, route: &str, body: impl ToString) -> (u16, Value) {
        let (status, _, body) = self.send(&format!("POST /api/{route}"), "Host: localhost", &body.to_string());
        (status, serde_json::from_str(&body).unwrap())
    }

    fn search(&self, game: &str, player: &str) -> (u16, Value) {
        self.post("search", json!({"game": game, "moves": [], "player": player}))
    }

    fn finish(&self, mut report: Value) -> Value {
        while report["done"] == false {
            report = self.post("search/poll", &report).1;
        }
        report
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn it_listens_on_loopback_and_refuses_a_foreign_host_or_origin() {
    let server = Server::start(&Sandbox::new(), "");
    assert!(server.address.starts_with("127.0.0.1:"));
    let own = format!("Host: {0}\r\nOrigin: http://{0}", server.address);
    let (status, headers, _) = server.send("GET /", &own, "");
    assert!(status == 200 && headers.contains("default-src 'self'"));
    let origin = |origin: &str| format!("Host: {}\r\nOrigin: {origin}", server.address);
    let foreign = ["Host: example.test".to_owned(), "Host: localhost.example.test:80".to_owned()];
    for headers in foreign.into_iter().chain(["http://example.test", "null", "http://127.0.0.1:1"].map(origin)) {
        assert_eq!(
            [server.send("GET /", &headers, "").0, server.send("POST /api/runs", &headers, "").0],
            [403; 2],
            "{headers}"
        );
    }
}

#[test]
fn it_answers_only_those_who_know_its_token() {
    let sandbox = Sandbox::new();
    let [server, other] = [(); 2].map(|()| Server::start(&sandbox, ""));
    let status = |line: &str| server.send_as_given(line, "Host: localhost", "").0;
    let without = ["GET /", "POST /api/runs", &format!("POST /{}/api/runs", other.token)];
    assert_eq!(without.map(status), [403; 3]);
    assert_eq!(status(&format!("GET /{}", server.token)), 307);
}

#[test]
fn a_run_that_is_named_is_the_hard_opponent_of_its_game() {
    let sandbox = Sandbox::with_run(0);
    let server = Server::start(&sandbox, "run/");
    let hard = |game: &str| server.post("position", json!({"game": game, "moves": []})).1["hard"].take();
    assert_eq!(server.post("setup", "").1["favourite_game"], "gomoku:size=6,row=4");
    assert_eq!([hard("gomoku:size=6,row=4"), hard("gomoku:size=9")], ["run", "gomoku9"]);
}

#[test]
fn a_pinned_checkpoint_is_never_another_runs() {
    let sandbox = Sandbox::with_run(0);
    let server = Server::start(&sandbox, "run");
    let pinned = server.post("run/pin", json!({"name": "run/checkpoints/000000.safetensors"})).1;
    let question = json!({"game": "gomoku:size=6,row=4", "moves": [], "plies": [0], "player": format!("{}:sims=0", pinned.as_str().unwrap())});
    let before = server.post("evaluate", &question);

    std::fs::remove_dir_all(sandbox.path("run")).unwrap();
    sandbox.json(&format!("train --run run {} --games 0 --seed 2 --device cpu", crate::common::TINY));
    assert_eq!(before.0, 200);
    assert_eq!(server.post("evaluate", &question), before);
    assert_eq!(Server::start(&sandbox, "run").post("evaluate", &question).0, 400);
}

#[cfg(unix)]
#[test]
fn it_does_not_leave_its_folders_by_two_links() {
    let sandbox = Sandbox::with_run(5);
    sandbox.text(&format!("train --run served/hop {} --games 0 --device cpu", crate::common::TINY));
    std::fs::remove_dir(sandbox.path("served/hop/replay")).unwrap();
    std::fs::create_dir(sandbox.path("served/store")).unwrap();
    for (to, from) in
        [("served/store", "served/hop/replay"), ("run/replay/main-000000.h5", "served/store/main-000000.h5")]
    {
        std::os::unix::fs::symlink(sandbox.path(to), sandbox.path(from)).unwrap();
    }
    let (status, answer) = Server::start(&sandbox, "served").post("run/games", json!({"name": "served/hop"}));
    assert!(status == 400 && answer.to_string().contains("leads out"), "{answer}");
}

#[test]
fn it_reads_nothing_outside_its_folders_and_starts_no_program() {
    let sandbox = Sandbox::with_run(0);
    sandbox.text("export run --out served/inside.safetensors");
    sandbox.text(&format!("train --run served/linked {} --games 0 --device cpu", crate::common::TINY));
    std::fs::remove_file(sandbox.path("served/linked/metrics.jsonl")).unwrap();
    #[cfg(unix)]
    for (to, from) in [("run", "served/link"), ("run/metrics.jsonl", "served/linked/metrics.jsonl")] {
        std::os::unix::fs::symlink(sandbox.path(to), sandbox.path(from)).unwrap();
    }
    let (server, game) = (Server::start(&sandbox, "served"), "gomoku:size=6,row=4");
    assert_eq!(server.search(game, "served/inside.safetensors:sims=0").0, 200);
    let absolute = sandbox.path("run").display().to_string();
    for name in
        ["run", "served/../run", "served/link", "served/linked/../../run/checkpoints/000000.safetensors", &absolute]
    {
        assert_eq!(
            [server.search(game, name).0, server.search(game, &format!("alphabeta:value={name}")).0],
            [400; 2],
            "{name}"
        );
        assert!(
            ["run", "run/games", "study", "kernels"]
                .iter()
                .all(|route| server.post(route, json!({"name": name})).0 == 400)
        );
    }
    assert!(server.post("runs", "").1.as_array().unwrap().iter().all(|run| run["last"].is_null()));
    assert_eq!(server.post("run", json!({"name": "served/linked"})).0, if cfg!(unix) { 400 } else { 200 });
    assert_eq!(server.send("GET /../run/config.toml", "Host: localhost", "").0, 404);

    let (status, answer) = server.search(game, "engine:touch started");
    assert!(
        status == 400 && answer["error"] == "the page starts no outside program" && !sandbox.path("started").exists()
    );
}

#[test]
fn a_pinned_model_outlives_its_file_however_many_models_are_named() {
    let sandbox = Sandbox::with_run(2);
    let names: Vec<_> = (0..12).map(|number| format!("{number}.safetensors")).collect();
    names.iter().for_each(|name| sandbox.write(name, sandbox.read("run/checkpoints/000001.safetensors")));
    let server = Server::start(&sandbox, &format!("{} run", names.join(" ")));
    let first = "run/checkpoints/000000.safetensors";
    let pinned = server.post("run/pin", json!({"name": first})).1;
    std::fs::remove_file(sandbox.path(first)).unwrap();

    let game = "gomoku:size=6,row=4";
    assert_eq!(server.post("position", json!({"game": game, "moves": []})).1["hard"], "0.safetensors");
    let (status, answer) = server.search(game, &format!("{}:sims=0", pinned.as_str().unwrap()));
    assert_eq!(status, 200, "{answer}");
}

#[test]
fn requests_simulations_and_searches_at_once_are_bounded() {
    let server = Server::start(&Sandbox::new(), "");
    assert_eq!(server.post("position", " ".repeat(5 << 20)).0, 413);
    assert_eq!(server.post("evaluate", json!({"game": "dots", "moves": [], "player": "dots3", "plies": [1]})).0, 400);
    let report = server.finish(server.search("connect4", "mcts:rollouts=100000").1);
    assert_eq!(number(&report["thought"]["visits"]), 20_000.0);

    let endless = || server.search("gomoku", "minimax:depth=50");
    let mut running: Vec<_> = (0..8).map(|_| endless().1).collect();
    assert!(running.iter().all(|report| report["done"] == false));
    assert_eq!(endless().0, 503);
    server.post("search/stop", &running[7]);
    assert!(server.finish(running.remove(7))["thought"]["move"].is_string());
    assert_eq!(endless().0, 200);
}
