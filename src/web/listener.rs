//! Accepting connections on the loopback interface, until a stop is requested.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::http::MAX_REQUEST;
use crate::Stop;

/// A browser keeps up to six open for each profile.
const MAX_CONNECTIONS: usize = 128;

/// A connection that is silent for this long is closed.
const PATIENCE: Duration = Duration::from_secs(600);

/// How soon a stop is noticed.
const STOP_INTERVAL: Duration = Duration::from_millis(50);

/// Answers a request, and may block meanwhile.
pub type Handler = Arc<dyn Fn(&Request<Vec<u8>>) -> Response<Vec<u8>> + Send + Sync>;

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Listener {
    runtime: Runtime,
    socket: TcpListener,
}

impl Listener {
    /// Port 0 is any free one.
    pub fn bind(port: u16) -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let socket = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)))?;
        Ok(Self { runtime, socket })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Serves until a `stop` is requested, and then frees the port.
    pub fn serve(self, handler: &Handler, stop: &Stop) {
        let Self { runtime, socket } = self;
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        runtime.block_on(async {
            while !stop.is_requested() {
                let next = async { (Arc::clone(&places).acquire_owned().await, socket.accept().await) };
                if let Ok((place, Ok((stream, _)))) = timeout(STOP_INTERVAL, next).await {
                    let handler = Arc::clone(handler);
                    tokio::spawn(async move {
                        converse(stream, handler).await;
                        drop(place);
                    });
                }
            }
            drop(socket);
        });
        runtime.shutdown_background();
    }
}

/// A connection that fails concerns only its own client.
async fn converse(stream: TcpStream, handler: Handler) {
    stream.set_nodelay(true).ok();
    let service = service_fn(|request| answer(request, Arc::clone(&handler)));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).half_close(true);
    builder.serve_connection(TokioIo::new(stream), service).await.ok();
}

/// A body that is too long is read to its end, so that its sender hears the refusal, but only its beginning is kept.
async fn answer(request: Request<Incoming>, handler: Handler) -> Result<Response<Full<Bytes>>, Failure> {
    let (head, mut incoming) = request.into_parts();
    let mut body = Vec::new();
    while let Some(frame) = timeout(PATIENCE, incoming.frame()).await? {
        body.extend(frame?.into_data().ok().filter(|_| body.len() <= MAX_REQUEST).unwrap_or_default());
    }
    let response = tokio::task::spawn_blocking(move || handler(&Request::from_parts(head, body))).await?;
    Ok(response.map(Full::from))
}
