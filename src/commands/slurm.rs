//! `--slurm` for `train`, `ablate` and `tune`

use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize};

use super::fields::refuse_without;
use super::wording::quoted;
use super::{Context, Report};
use crate::cluster::slurm::{Job, Submission, Tasks};
use crate::study::{Round, StudyFolder};
use crate::training::Training;
use crate::{Error, Result, store};

/// The folder inside a run's or a study's for its scripts and their output.
const FOLDER: &str = "slurm";

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[group(skip)]
#[command(next_help_heading = "On a cluster")]
pub struct Arguments {
    /// Submit the work to Slurm, with the resources of the config's [slurm] section
    #[arg(long)]
    pub slurm: bool,
    /// Print the batch scripts, and neither write nor submit anything
    #[arg(long)]
    pub dry_run: bool,
}

/// A batch script under `--dry-run`.
#[derive(Serialize)]
pub struct Script<'a> {
    role: &'a str,
    pub script: &'a str,
}

#[derive(Serialize)]
pub struct Submitted<'a> {
    pub role: &'a str,
    /// Slurm's number for it.
    pub job: &'a str,
    file: String,
}

impl Arguments {
    /// For the commands in which `--dry-run` only prints batch scripts.
    pub fn check(&self) -> Result<()> {
        refuse_without(("--dry-run", self.dry_run), ("--slurm", self.slurm))
    }

    /// Submits a trainer, and an array of `workers` that may start once it has.
    pub fn submit_run(&self, training: &Training<'_>, workers: usize, context: &Context<'_>) -> Result<()> {
        let request = &training.request;
        let config = &request.config;
        let run = absolute(request.folder.path())?;
        // The run's own config.toml says how it was last started, and only a trainer changes that. A job that is
        // still queued must keep its config too.
        let choices = config.choices_as_toml();
        let hash = crc32fast::hash(choices.as_bytes());
        let wanted = run.join(FOLDER).join(format!("config-{hash:08x}.toml"));
        let resources = config.slurm.for_trainer(config.threads, config.device.least_gpus());
        let threads = if config.threads == 0 { resources.cpus } else { config.threads };
        let mut train =
            command(context, &["train", text(&wanted)?, "--run", text(&run)?, "--threads", &threads.to_string()])?;
        if let Some(from) = &request.from {
            train.push(format!("--from={}", text(from)?));
        }
        let mut jobs = vec![Job { role: "trainer", resources, command: train, tasks: Tasks::One, follows: None }];
        if workers > 0 {
            let resources = config.slurm.for_worker();
            // A node may have GPUs that this job was not given.
            let (device, threads) = (if resources.gpus > 0 { "gpu" } else { "cpu" }, resources.cpus.to_string());
            let command = command(context, &["worker", text(&run)?, "--threads", &threads, "--device", device])?;
            jobs.push(Job {
                role: "workers",
                resources,
                command,
                tasks: Tasks::Copies(workers),
                follows: Some("after"),
            });
        }
        self.submit(&Submission::new(&config.slurm, run.join(FOLDER), &jobs)?, &run, context, || {
            request.reserve(workers > 0)?;
            store::create_folder(&run.join(FOLDER))?;
            store::write_atomically(&wanted, choices.as_bytes())
        })
    }

    /// Submits an array with a task for each run that is not finished, and a job that gives this program the
    /// arguments of the `sequel` once all have ended.
    pub fn submit_round(&self, round: &Round, sequel: &[String], context: &Context<'_>) -> Result<()> {
        let study = &round.study;
        let slurm = study.slurm()?;
        let folder = StudyFolder::new(absolute(round.folder.path())?);
        let runs = round.runs(&context.registry)?;
        let unfinished: Vec<_> = runs.iter().filter(|run| run.spent < 1.0).collect();
        let mut jobs = Vec::new();
        if let Some(threads) = unfinished.iter().map(|run| run.config.threads).max() {
            let folders = unfinished.iter().map(|run| absolute_text(run.folder.path()));
            let (command, tasks) =
                (command(context, &["train", "--run"])?, Tasks::Each(folders.collect::<Result<_>>()?));
            let least_gpus = unfinished.iter().map(|run| run.config.device.least_gpus()).max().unwrap_or(0);
            jobs.push(Job {
                role: "runs",
                resources: slurm.for_trainer(threads, least_gpus),
                command,
                tasks,
                follows: None,
            });
        }
        let resources = slurm.for_cpu_work();
        let threads = ["--threads".to_owned(), resources.cpus.to_string()];
        let command = [&command(context, &[])?, sequel, &threads].concat();
        jobs.push(Job { role: "report", resources, command, tasks: Tasks::One, follows: Some("afterany") });
        self.submit(&Submission::new(slurm, folder.path().join(FOLDER), &jobs)?, folder.path(), context, || {
            let _lock = folder.begin(study)?;
            unfinished.iter().try_for_each(|run| run.folder.claim().and_then(|_lock| run.config.save_in(&run.folder)))
        })
    }

    fn submit(
        &self,
        submission: &Submission,
        owner: &Path,
        context: &Context<'_>,
        prepare: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if self.dry_run {
            return submission.scripts().iter().try_for_each(|script| {
                context.note(format!("{}:", script.path.display()));
                context.report(Report::Script(&Script { role: script.role, script: &script.text }))
            });
        }
        let numbers = submission.submit(prepare)?;
        for (script, number) in submission.scripts().iter().zip(&numbers) {
            let file = script.path.display().to_string();
            context.report(Report::Submitted(&Submitted { role: script.role, job: number, file }))?;
        }
        context.note(format!(
            "\nThe scripts and their output are in {}.\n\
             \x20 Follow the jobs   squeue --jobs {}\n\
             \x20 Watch it learn    {} serve {}\n\
             \x20 Stop and save     scancel {}",
            owner.join(FOLDER).display(),
            numbers.join(","),
            context.program(),
            quoted(owner.display()),
            numbers.join(" ")
        ));
        Ok(())
    }
}

/// This very program, which the cluster's nodes must see at the same path, with `arguments`.
fn command(context: &Context<'_>, arguments: &[&str]) -> Result<Vec<String>> {
    let executable = || {
        let path = std::env::current_exe().map_err(|error| Error::other(error).at("cannot find this program"))?;
        Ok(vec![text(&path)?.to_owned()])
    };
    let mut words = context.launcher.clone().map_or_else(executable, Ok::<_, Error>)?;
    words.extend(arguments.iter().map(|&word| word.to_owned()));
    Ok(words)
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map(|path| path.components().collect()).map_err(|error| Error::unreadable(path, error))
}

pub fn absolute_text(path: &Path) -> Result<String> {
    text(&absolute(path)?).map(str::to_owned)
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::input(format!("a script cannot name {}, which is not UTF-8", path.display())))
}
