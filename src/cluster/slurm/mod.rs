//! Jobs for the Slurm workload manager, which schedules, restarts and accounts for them.

mod script;

use std::io;
use std::path::PathBuf;
use std::process::Command;

pub use script::{Job, Tasks};

use crate::config::SlurmConfig;
use crate::{Error, Result, store};

/// The jobs of one run or study, each of which may depend on the one before it.
pub struct Submission {
    folder: PathBuf,
    scripts: Vec<Script>,
}

pub struct Script {
    pub role: &'static str,
    pub path: PathBuf,
    pub text: String,
    follows: Option<&'static str>,
}

impl Submission {
    /// Scripts and output go into `folder`, an absolute path inside that of the run or study.
    pub fn new(config: &SlurmConfig, folder: PathBuf, jobs: &[Job<'_>]) -> Result<Self> {
        let owner = folder.parent().unwrap_or(&folder);
        // The hash tells apart runs of one name in different places.
        let place = crc32fast::hash(owner.as_os_str().as_encoded_bytes());
        let name = format!("{}-{place:08x}", owner.file_name().unwrap_or_default().display());
        let script = |job: &Job<'_>| {
            let (path, text) = (folder.join(format!("{}.sh", job.role)), job.script(config, &name, &folder)?);
            Ok(Script { role: job.role, path, text, follows: job.follows })
        };
        Ok(Self { scripts: jobs.iter().map(script).collect::<Result<_>>()?, folder })
    }

    pub fn scripts(&self) -> &[Script] {
        &self.scripts
    }

    /// Submits all jobs or none, and returns their numbers. Nothing is written, and `prepare` is not called, unless
    /// Slurm is there.
    pub fn submit(&self, prepare: impl FnOnce() -> Result<()>) -> Result<Vec<String>> {
        sbatch(Command::new("sbatch").arg("--version"))?;
        prepare()?;
        store::create_folder(&self.folder)?;
        self.scripts.iter().try_for_each(|script| store::write_atomically(&script.path, script.text.as_bytes()))?;
        let mut numbers = Vec::new();
        for script in &self.scripts {
            match script.submit(numbers.last()) {
                Ok(number) => numbers.push(number),
                Err(error) if numbers.is_empty() => return Err(error),
                Err(error) => {
                    let is_cancelled =
                        Command::new("scancel").args(&numbers).status().is_ok_and(|status| status.success());
                    let fate = if is_cancelled { "has been cancelled" } else { "could not be cancelled" };
                    return Err(error.advising(format!("Job {}, which came before it, {fate}.", numbers.join(", "))));
                }
            }
        }
        Ok(numbers)
    }
}

impl Script {
    fn submit(&self, before: Option<&String>) -> Result<String> {
        // A second submission of the same run or study waits for the first.
        let dependency = self.follows.zip(before).map_or("singleton".to_owned(), |(how, job)| format!("{how}:{job}"));
        let answer =
            sbatch(Command::new("sbatch").args(["--parsable", &format!("--dependency={dependency}")]).arg(&self.path));
        let answer = answer.map_err(|error| error.at(self.path.display()))?;
        Ok(answer.trim().split(';').next().unwrap_or_default().to_owned())
    }
}

fn sbatch(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::failure(
            "Slurm was not found: there is no `sbatch` on the PATH. Run this on the cluster's login node, or see the \
             scripts with --dry-run",
        ),
        _ => Error::failure(format!("cannot start Slurm's `sbatch`: {error}")),
    })?;
    if !output.status.success() {
        return Err(Error::failure(format!(
            "Slurm has refused the job: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
