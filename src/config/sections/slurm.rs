//! What the jobs ask Slurm for.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};

/// Slurm may send a warning up to this many seconds early.
const EARLY_WARNING: u64 = 60;

pub const GRES: &str = "--gres=";

/// The `[slurm]` section. What is empty or 0 is left to the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SlurmConfig {
    pub account: String,
    /// The time limit of every job. One that needs longer is requeued.
    pub minutes: u64,
    /// How long before that limit a job is told to save.
    pub save_seconds: u64,
    /// The partition, CPUs and GPUs of a job that trains. It gets at least as many CPUs as the run has `threads`.
    pub partition: String,
    pub cpus: usize,
    pub gpus: usize,
    /// The partition, CPUs and GPUs of each worker. Its partition is the trainer's unless it is given.
    pub worker_partition: String,
    pub worker_cpus: usize,
    pub worker_gpus: usize,
    /// Further options of `sbatch` for every job, such as `--mem=8G`. Those for GPUs go only to jobs that use one.
    pub options: Vec<String>,
}

impl Default for SlurmConfig {
    fn default() -> Self {
        Self {
            account: String::new(),
            minutes: 0,
            save_seconds: 60,
            partition: String::new(),
            cpus: 1,
            gpus: 0,
            worker_partition: String::new(),
            worker_cpus: 1,
            worker_gpus: 0,
            options: Vec::new(),
        }
    }
}

/// Where a job runs, and on what.
pub struct Resources<'a> {
    pub partition: &'a str,
    pub cpus: usize,
    pub gpus: usize,
    /// The further options of `sbatch`.
    pub options: Vec<String>,
}

impl SlurmConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("slurm.minutes", self.minutes, 0..=10_000_000)?;
        in_range("slurm.save_seconds", self.save_seconds, 1..=65_535)?;
        in_range("slurm.cpus", self.cpus, 1..=1024)?;
        in_range("slurm.worker_cpus", self.worker_cpus, 1..=1024)?;
        in_range("slurm.gpus", self.gpus, 0..=64)?;
        in_range("slurm.worker_gpus", self.worker_gpus, 0..=64)?;
        if self.minutes > 0 && 60 * self.minutes <= self.save_seconds + EARLY_WARNING {
            let least = (self.save_seconds + EARLY_WARNING) / 60 + 1;
            let problem = format!("is {}, but must be at least {least} to leave time before saving", self.minutes);
            return Err(BadValue::new("slurm.minutes", problem));
        }
        match self.options.iter().find(|option| !option.starts_with("--")) {
            Some(wrong) => {
                Err(BadValue::new("slurm.options", format!("holds {wrong:?}, but each must be such as \"--mem=8G\"")))
            }
            None => Ok(()),
        }
    }

    /// For a run on so many `threads`, whose `device` needs at least `least_gpus`.
    pub fn for_trainer(&self, threads: usize, least_gpus: usize) -> Resources<'_> {
        let asks_itself =
            |option: &String| option.starts_with("--gpus") || option.starts_with("--gres=") && option.contains("gpu");
        let gpus = if self.gpus > 0 || self.options.iter().any(asks_itself) { self.gpus } else { least_gpus };
        Resources { partition: &self.partition, cpus: self.cpus.max(threads), gpus, options: self.options.clone() }
    }

    pub fn for_worker(&self) -> Resources<'_> {
        match self.worker_gpus {
            0 => self.for_cpu_work(),
            gpus => Resources { gpus, options: self.options.clone(), ..self.for_cpu_work() },
        }
    }

    /// For a job like a worker's that uses no GPU.
    pub fn for_cpu_work(&self) -> Resources<'_> {
        let partition = if self.worker_partition.is_empty() { &self.partition } else { &self.worker_partition };
        let options = self.options.iter().filter_map(|option| without_gpus(option)).collect();
        Resources { partition, cpus: self.worker_cpus, gpus: 0, options }
    }
}

/// What an option of `sbatch` asks for apart from GPUs, if anything.
fn without_gpus(option: &str) -> Option<String> {
    let lists_resources = option.starts_with(GRES) || option.starts_with("--tres-");
    if let Some((name, list)) = option.split_once('=').filter(|_| lists_resources) {
        let others: Vec<_> = list.split(',').filter(|resource| !resource.contains("gpu")).collect();
        return (!others.is_empty()).then(|| format!("{name}={}", others.join(",")));
    }
    let name = option.split(['=', ' ']).next().unwrap_or_default();
    (!name.contains("gpu")).then(|| option.to_owned())
}
