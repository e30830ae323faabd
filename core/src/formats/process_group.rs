//! An engine together with all that it starts, since it is often only a script around the real program.

#[cfg(unix)]
pub use self::unix::ProcessGroup;
#[cfg(not(unix))]
pub use self::windows::ProcessGroup;

#[cfg(unix)]
mod unix {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    /// A group of its own gets no Ctrl-C from the terminal. So its leader is a shell that waits for its input to end and
    /// then kills the group, which works however this program ends.
    const LEADER: &str = "read line; kill -KILL 0";

    pub struct ProcessGroup {
        /// `None` on a system without a shell, where only the engine itself is killed.
        leader: Option<Child>,
    }

    impl ProcessGroup {
        /// A group that a `program` will join.
        pub fn new(program: &mut Command) -> Self {
            let mut shell = Command::new("/bin/sh");
            shell
                .args(["-c", LEADER])
                .process_group(0)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let leader = shell.spawn().ok();
            if let Some(leader) = &leader {
                program.process_group(leader.id().cast_signed());
            }
            Self { leader }
        }

        pub fn kill(&mut self, _engine: &mut Child) {
            self.end();
        }

        /// Waiting closes the leader's input first.
        fn end(&mut self) {
            self.leader.take().map(|mut leader| leader.wait());
        }
    }

    impl Drop for ProcessGroup {
        fn drop(&mut self) {
            self.end();
        }
    }
}

#[cfg(not(unix))]
mod windows {
    use std::process::{Child, Command};

    pub struct ProcessGroup;

    impl ProcessGroup {
        pub fn new(_program: &mut Command) -> Self {
            Self
        }

        /// Windows finds a process's descendants only while it runs.
        pub fn kill(&mut self, engine: &mut Child) {
            if matches!(engine.try_wait(), Ok(None)) {
                Command::new("taskkill").args(["/T", "/F", "/PID", &engine.id().to_string()]).output().ok();
            }
        }
    }
}
