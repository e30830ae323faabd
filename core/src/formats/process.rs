//! An outside program that is spoken to in lines. Whatever it does wrong is a forfeit.

use std::io::{BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};

use super::process_group::ProcessGroup;
use crate::{Error, Result, Stop};

/// How long a program has to exit once its input has ended.
const GRACE: Duration = Duration::from_millis(200);

/// How long a wait for its answer goes without a look at the stop handle.
const POLL: Duration = Duration::from_millis(50);

/// Threads of its own write and read, because a program that hangs would block either.
pub struct Process {
    child: Child,
    group: ProcessGroup,
    input: Option<Sender<String>>,
    output: Receiver<String>,
    stop: Stop,
}

impl Process {
    /// Starts a program with its arguments, through no shell. A `stop` ends any wait for it.
    pub fn spawn(command: &[String], stop: Stop) -> Result<Self> {
        let mut program = Command::new(&command[0]);
        program.args(&command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let group = ProcessGroup::new(&mut program);
        let mut child =
            program.spawn().map_err(|error| Error::input(format!("cannot start `{}`: {error}", command[0])))?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (input, unsent) = channel::unbounded::<String>();
        std::thread::spawn(move || unsent.into_iter().try_for_each(|line| writeln!(stdin, "{line}")));
        Ok(Self { child, group, input: Some(input), output: super::lines_in_background(BufReader::new(stdout)), stop })
    }

    /// A program that has gone is noticed when its answer is read.
    pub fn send(&self, line: impl Into<String>) {
        self.input.as_ref().map(|input| input.send(line.into()));
    }

    /// The next line that is `wanted`, within a time `limit`.
    pub fn receive(&self, limit: Duration, wanted: impl Fn(&str) -> bool) -> Result<String> {
        let deadline = Instant::now() + limit;
        while Instant::now() < deadline {
            self.stop.check()?;
            match self.output.recv_deadline(deadline.min(Instant::now() + POLL)) {
                Ok(line) if wanted(&line) => return Ok(line),
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::forfeit("the engine exited without an answer"));
                }
            }
        }
        Err(Error::forfeit(format!("the engine ran out of time: no answer within {limit:?}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.input = None;
        let deadline = Instant::now() + GRACE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.group.kill(&mut self.child);
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
