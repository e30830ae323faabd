//! Who may ask, how much they may send, and the files of the page.

use std::io::Read;

use oxhttp::model::header::{self, HeaderName};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use serde_json::{Value, json};

use crate::Result;
use crate::error::{ErrorKind, catch_panic};

const MAX_REQUEST: usize = 4 << 20;

/// The page runs no script and loads nothing but its own files, whatever a name or a comment may hold.
const POLICY: &str =
    "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

const NO_TOKEN: &str = "This address lacks the server's token, which is new at each start. Open the address that \
                        `zerokiln serve` has printed; in this tab, that keeps your game.";

/// Pairs each name with the file of that name in `web/`.
macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = files![
    "index.html", "icon.svg", "style.css", "board.css", "play.css", "runs.css",
    "api.js", "board.js", "controls.js", "dom.js", "hexagons.js", "main.js", "pieces.js", "records.js", "screens.js",
    "shortcuts.js", "start.js", "storage.js",
    "boards/backgammon.js", "boards/choice.js", "boards/tiles.js",
    "game/chance.js",
    "game/evaluation.js", "game/match.js", "game/searcher.js", "game/sides.js", "game/state.js", "game/thinking.js",
    "game/tree.js",
    "play/actions.js", "play/board.js", "play/count.js", "play/evaluation.js", "play/gauges.js", "play/lesson.js", "play/moves.js",
    "play/players.js", "play/pointer.js", "play/screen.js", "play/search.js", "play/settings.js", "play/sliding.js",
    "runs/chart.js", "runs/checkpoints.js", "runs/dashboard.js", "runs/figures.js", "runs/games.js", "runs/list.js"
];

pub enum Reply {
    Json(Value),
    Png(Vec<u8>),
    NotFound,
}

/// Serves a file, or lets `answer` reply to the route and the body of a POST to `api/`. Every path begins with the
/// `token`, which other users of the machine do not know.
pub fn respond(
    request: &mut Request<Body>,
    token: &str,
    answer: &dyn Fn(&str, &[u8]) -> Result<Reply>,
) -> Response<Body> {
    if !is_local(request) {
        return refusal(StatusCode::FORBIDDEN, "only the page of this server may ask it, as 127.0.0.1 or localhost");
    }
    let whole_path = request.uri().path().trim_start_matches('/').to_owned();
    let (given, path) = whole_path.split_once('/').unwrap_or((&whole_path, ""));
    if !is_same_secret(given, token) {
        return refusal(StatusCode::FORBIDDEN, NO_TOKEN);
    }
    if given == whole_path {
        return redirection(&format!("/{token}/"));
    }
    let Some(route) = path.strip_prefix("api/").filter(|_| request.method() == Method::POST) else {
        return file(path);
    };
    let mut body = Vec::new();
    if request.body_mut().take(MAX_REQUEST as u64 + 1).read_to_end(&mut body).is_err() || body.len() > MAX_REQUEST {
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, "a request or a file may have at most 4 MB");
    }
    match catch_panic(|| answer(route, &body)) {
        Ok(Reply::Json(value)) => response(StatusCode::OK, "application/json", value.to_string()),
        Ok(Reply::Png(bytes)) => response(StatusCode::OK, "image/png", bytes),
        Ok(Reply::NotFound) => refusal(StatusCode::NOT_FOUND, "there is no such route"),
        Err(error) if matches!(error.kind(), ErrorKind::Input | ErrorKind::Damaged) => {
            refusal(StatusCode::BAD_REQUEST, &error.to_string())
        }
        Err(error) => refusal(StatusCode::SERVICE_UNAVAILABLE, &error.to_string()),
    }
}

/// Another name that resolves to this machine, or another site's page, must get nothing. Any port will do, so that a
/// tunnel works.
fn is_local(request: &Request<Body>) -> bool {
    let value = |name: HeaderName| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = value(header::HOST).unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost"].contains(&name)
        && value(header::ORIGIN).is_none_or(|origin| origin == format!("http://{host}"))
}

/// The time that it takes does not tell where the two differ.
fn is_same_secret(given: &str, secret: &str) -> bool {
    let difference = given.bytes().zip(secret.bytes()).fold(0, |difference, (a, b)| difference | (a ^ b));
    given.len() == secret.len() && difference == 0
}

fn redirection(path: &str) -> Response<Body> {
    let mut response = response(StatusCode::TEMPORARY_REDIRECT, "text/plain", "");
    response.headers_mut().insert(header::LOCATION, path.parse().expect("a token is fit for a header"));
    response
}

fn file(path: &str) -> Response<Body> {
    let Some((name, text)) = FILES.iter().find(|(name, _)| *name == if path.is_empty() { "index.html" } else { path })
    else {
        return refusal(StatusCode::NOT_FOUND, "there is no such page");
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    response(StatusCode::OK, &format!("{kind}; charset=utf-8"), *text)
}

fn refusal(status: StatusCode, why: &str) -> Response<Body> {
    response(status, "application/json", json!({"error": why}).to_string())
}

fn response(status: StatusCode, kind: &str, body: impl Into<Body>) -> Response<Body> {
    Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, kind)
        .header(header::CONTENT_SECURITY_POLICY, POLICY)
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(header::CACHE_CONTROL, "no-store")
        .body(body.into())
        .expect("the headers are valid")
}
