//! `--slurm` for `train`, `ablate` and `tune`

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::Context;
use super::output::{note, print, quoted};
use crate::pipeline::Training;
use crate::slurm::{Job, Resources, Submission, Tasks};
use crate::study::{Round, StudyFolder};
use crate::{Error, Result, store};

/// The folder inside a run's or a study's for its scripts and their output.
const FOLDER: &str = "slurm";

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "On a cluster")]
pub struct Arguments {
    /// Submit the work to Slurm, with the resources of the config's [slurm] section
    #[arg(long)]
    pub slurm: bool,
    /// Print the batch scripts, and neither write nor submit anything
    #[arg(long, requires = "slurm")]
    pub dry_run: bool,
}

impl Arguments {
    /// Submits a trainer, and an array of `workers` that may start once it has.
    pub fn submit_run(&self, training: &Training<'_>, workers: usize, context: &Context) -> Result<()> {
        let request = &training.request;
        let config = &request.config;
        let run = absolute(request.folder.path())?;
        // The run's own config.toml says how it was last started, and only a trainer changes that. A job that is
        // still queued must keep its config too.
        let hash = crc32fast::hash(config.to_toml().as_bytes());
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
            config.save(&wanted)
        })
    }

    /// Submits an array with a task for each run that is not finished, and a job that gives this program the
    /// arguments of the `sequel` once all have ended.
    pub fn submit_round(&self, round: &Round, sequel: &[String], context: &Context) -> Result<()> {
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
        let resources = Resources { gpus: 0, ..slurm.for_worker() };
        let threads = ["--threads".to_owned(), resources.cpus.to_string()];
        let command = [&command(context, &[])?, sequel, &threads].concat();
        jobs.push(Job { role: "report", resources, command, tasks: Tasks::One, follows: Some("afterany") });
        self.submit(&Submission::new(slurm, folder.path().join(FOLDER), &jobs)?, folder.path(), context, || {
            let _lock = folder.begin(study)?;
            unfinished
                .iter()
                .try_for_each(|run| run.folder.claim().and_then(|_lock| run.config.save(&run.folder.config())))
        })
    }

    fn submit(
        &self,
        submission: &Submission,
        owner: &Path,
        context: &Context,
        prepare: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let json = context.common.json;
        if self.dry_run {
            return submission.scripts().iter().try_for_each(|script| {
                note(format!("{}:", script.path.display()));
                print(if json {
                    json!({"role": script.role, "script": script.text}).to_string()
                } else {
                    script.text.clone()
                })
            });
        }
        let numbers = submission.submit(prepare)?;
        for (script, number) in submission.scripts().iter().zip(&numbers) {
            let line = json!({"role": script.role, "job": number, "file": script.path.display().to_string()});
            print(if json { line.to_string() } else { format!("Submitted the {} as job {number}", script.role) })?;
        }
        note(format!(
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
fn command(context: &Context, arguments: &[&str]) -> Result<Vec<String>> {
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
