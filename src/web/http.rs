//! Who may ask, how much they may send, and the status of each reply.

use hyper::header::{self, HeaderName};
use hyper::{Method, Request, Response, StatusCode};
use serde_json::{Value, json};

use crate::error::{ErrorKind, catch_panic};
use crate::{Result, bundle};

pub const MAX_REQUEST: usize = 4 << 20;

type Body = Vec<u8>;

/// The page runs no script and loads nothing but its own files, whatever a name or a comment may hold.
const POLICY: &str =
    "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

const NO_TOKEN: &str = "This address lacks the server's token, which is new at each start. Open the address that \
                        `zerokiln serve` has printed; in this tab, that keeps your game.";

pub enum Reply {
    Json(Value),
    Png(Vec<u8>),
    NotFound,
}

/// Serves a file, or lets `answer` reply to the route and the body of a POST to `api/`. Every path begins with the
/// `token`, which other users of the machine do not know.
pub fn respond(request: &Request<Body>, token: &str, answer: &dyn Fn(&str, &[u8]) -> Result<Reply>) -> Response<Body> {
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
    if request.body().len() > MAX_REQUEST {
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, "a request or a file may have at most 4 MB");
    }
    match catch_panic(|| answer(route, request.body())) {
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
    let name = if path.is_empty() { "index.html" } else { path };
    match bundle::file(name) {
        Some(text) => response(StatusCode::OK, &format!("{}; charset=utf-8", bundle::media_type(name)), text),
        None => refusal(StatusCode::NOT_FOUND, "there is no such page"),
    }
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
