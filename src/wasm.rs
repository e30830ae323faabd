//! A program as a WebAssembly module. `cli::run` takes its games, and the host then asks it for moves.
//!
//! A request and its reply pass through one buffer; `docs/reference/exporting.md` shows how.
#![expect(unsafe_code, reason = "the host calls these functions by name")]

use std::cell::RefCell;
use std::process::ExitCode;
use std::sync::OnceLock;

use zerokiln_core::page::Standalone;
use zerokiln_core::{Error, Registry, Result, host};

static PLAYER: OnceLock<Result<Standalone>> = OnceLock::new();

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
}

unsafe extern "C" {
    /// The program's entry point, which reads no arguments on this target.
    safe fn main(count: i32, arguments: *const *const u8) -> i32;
}

/// Makes this module a player of the games of a `registry`.
pub fn run(registry: Registry) -> ExitCode {
    PLAYER.get_or_init(|| Standalone::new(registry, host::attached_file));
    ExitCode::SUCCESS
}

fn player() -> Result<&'static Standalone> {
    if PLAYER.get().is_none() {
        main(0, std::ptr::null());
    }
    let player = PLAYER.get().ok_or_else(|| Error::failure("the program has not called `zerokiln::cli::run`"))?;
    player.as_ref().map_err(Error::clone)
}

/// Replaces the request in the buffer with its reply, and returns the length of that.
fn exchange(reply: impl FnOnce(&[u8]) -> String) -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        *buffer = reply(buffer).into_bytes();
        buffer.len()
    })
}

/// Gives the buffer this length, and returns its address.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
extern "C" fn buffer(len: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(len, 0);
        buffer.as_mut_ptr()
    })
}

/// Answers another program.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
extern "C" fn ask() -> usize {
    exchange(|request| Standalone::reply(player().and_then(|player| player.answer(request))))
}

/// Answers the page, whose request is a route of this length and then a body.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
extern "C" fn ask_as_page(route_len: usize, seed: u32) -> usize {
    exchange(|request| {
        let (route, body) = request.split_at(route_len.min(request.len()));
        let progress = &|report| host::report_progress(&Standalone::reply(Ok(report)));
        let route = String::from_utf8_lossy(route);
        Standalone::reply(player().and_then(|player| player.answer_page(&route, body, seed.into(), progress)))
    })
}
