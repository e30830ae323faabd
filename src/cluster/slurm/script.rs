//! A job as a batch script.

use std::path::Path;

use crate::config::{GRES, Resources, SlurmConfig};
use crate::{Error, Result};

/// The shell waits in the foreground, because only then does it hear signals. It turns the warning of the time limit
/// into SIGTERM, on which the program saves, and then hands the job back to the queue. Pre-emption and `scancel` send
/// SIGTERM themselves, and Slurm decides what follows.
const SUPERVISION: &str = r#"program=$!
trap 'out_of_time=yes; kill -TERM "$program"' USR1
trap 'kill -TERM "$program"' TERM
until wait "$program"; status=$?; ! kill -0 "$program" 2>/dev/null; do :; done
if [ -n "${out_of_time-}" ]; then
  for pause in 1 3 9; do
    scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}" && exit
    sleep "$pause"
  done
  echo "error: the job has saved, but Slurm would not requeue it; submit it again" >&2
  exit 1
fi
exit "$status"
"#;

pub struct Job<'a> {
    /// What it does, which names its script and its output.
    pub role: &'static str,
    pub resources: Resources<'a>,
    /// The program and its arguments.
    pub command: Vec<String>,
    pub tasks: Tasks,
    /// How it depends on the job that is submitted before it, in Slurm's words.
    pub follows: Option<&'static str>,
}

pub enum Tasks {
    One,
    /// An array of so many that do the same.
    Copies(usize),
    /// An array with a task for each of these, which it adds to the command.
    Each(Vec<String>),
}

impl Job<'_> {
    /// The script of a job that belongs to the run or study of this `name`, and writes its output into a `folder`.
    pub fn script(&self, config: &SlurmConfig, name: &str, folder: &Path) -> Result<String> {
        let Resources { partition, cpus, gpus, ref options } = self.resources;
        let (count, number) = match &self.tasks {
            Tasks::One => (0, "%j"),
            Tasks::Copies(count) => (*count, "%A_%a"),
            Tasks::Each(arguments) => (arguments.len(), "%A_%a"),
        };
        let unless_zero = |number: u64| if number == 0 { String::new() } else { number.to_string() };
        let output = format!("{}/{}-{number}.out", folder.display().to_string().replace('%', "%%"), self.role);
        // Of several such options sbatch would keep only the last.
        let mut gres: Vec<_> =
            options.iter().filter_map(|option| option.strip_prefix(GRES).map(str::to_owned)).collect();
        if gpus > 0 && !gres.iter().any(|list| list.contains("gpu")) {
            gres.insert(0, format!("gpu:{gpus}"));
        }
        let values = [
            ("job-name", format!("{name}-{}", self.role)),
            ("array", count.checked_sub(1).map_or(String::new(), |last| format!("0-{last}"))),
            ("account", config.account.clone()),
            ("partition", partition.to_owned()),
            ("time", unless_zero(config.minutes)),
            ("cpus-per-task", cpus.to_string()),
            ("gres", gres.join(",")),
            ("output", output),
            ("open-mode", "append".to_owned()),
            ("signal", format!("B:USR1@{}", config.save_seconds)),
        ];
        let own =
            values.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("--{key}={value}"));
        let further = options.iter().filter(|option| !option.starts_with(GRES)).cloned();
        let options = own.chain(["--requeue".to_owned()]).chain(further);
        let directives = options.map(|option| directive(&option)).collect::<Result<String>>()?;

        let (list, last) = match &self.tasks {
            Tasks::Each(arguments) => {
                let lines: String = arguments.iter().map(|word| format!("  {}\n", shell_words::quote(word))).collect();
                (format!("tasks=(\n{lines})\n"), r#" "${tasks[SLURM_ARRAY_TASK_ID]}""#)
            }
            _ => (String::new(), ""),
        };
        let command = shell_words::join(&self.command);
        Ok(format!("#!/bin/bash\n{directives}\n{list}{command}{last} &\n{SUPERVISION}"))
    }
}

/// `sbatch` splits these lines itself, with quotes and backslashes of its own, and has no way to write a line break.
fn directive(option: &str) -> Result<String> {
    if option.contains(char::is_control) {
        return Err(Error::input(format!("Slurm cannot be given {option:?}, which holds a control character")));
    }
    Ok(match option.split_once('=') {
        Some((key, value)) => format!("#SBATCH {}={}\n", quoted(key), quoted(value)),
        None => format!("#SBATCH {}\n", quoted(option)),
    })
}

fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.,:/@%".contains(c)) {
        return word.to_owned();
    }
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(config: &SlurmConfig) -> Result<String> {
        let (command, tasks) =
            (vec!["/opt/my bin/zerokiln".to_owned()], Tasks::Each(vec!["a".to_owned(), "$(b)'".to_owned()]));
        let job = Job { role: "runs", resources: config.for_trainer(3, 0), command, tasks, follows: None };
        job.script(config, "x", Path::new(r#"/100% "é"/slurm"#))
    }

    #[test]
    fn a_run_on_a_gpu_asks_for_one_unless_the_config_does() {
        let gpus = |config: SlurmConfig| config.for_trainer(0, 1).gpus;
        let with_option = |option: &str| SlurmConfig { options: vec![option.to_owned()], ..SlurmConfig::default() };
        assert_eq!(gpus(with_option("--mem=8G")), 1);
        assert_eq!(gpus(with_option("--gres=gpu:a100:1")), 0);
        assert_eq!(gpus(with_option("--gpus-per-node=1")), 0);
        assert_eq!(gpus(SlurmConfig { gpus: 2, ..SlurmConfig::default() }), 2);
    }

    #[test]
    fn only_a_worker_with_a_gpu_gets_the_options_for_one() {
        let options = [
            "--gres=gpu:a100:1,tmp:9G",
            "--gpus-per-node=a100:1",
            "--tres-per-task=gres/gpu:1",
            "--mem-per-gpu=8G",
            "--qos=gpu",
        ];
        let config = SlurmConfig { options: options.map(str::to_owned).into(), ..SlurmConfig::default() };
        assert_eq!(config.for_worker().options, ["--gres=tmp:9G", "--qos=gpu"]);
        assert_eq!(SlurmConfig { worker_gpus: 1, ..config }.for_worker().options, options);
    }

    #[test]
    fn paths_and_values_stay_text() {
        let options = vec!["--comment=a # b".to_owned(), "--gres=tmp:10G".to_owned()];
        let text =
            script(&SlurmConfig { partition: "p; rm".to_owned(), gpus: 1, options, ..SlurmConfig::default() }).unwrap();
        for line in [
            "#SBATCH --array=0-1",
            "#SBATCH --partition=\"p; rm\"",
            "#SBATCH --cpus-per-task=3",
            "#SBATCH --gres=gpu:1,tmp:10G",
            r#"#SBATCH --output="/100%% \"é\"/slurm/runs-%A_%a.out""#,
            "#SBATCH --comment=\"a # b\"",
            r#"  '$(b)'\'''"#,
            r#"'/opt/my bin/zerokiln' "${tasks[SLURM_ARRAY_TASK_ID]}" &"#,
        ] {
            assert!(text.lines().any(|found| found == line), "{line} is not in:\n{text}");
        }
        assert!(!text.contains("--time") && !text.contains("--account"));
        let broken = SlurmConfig { account: "a\nrm -r ~".to_owned(), ..SlurmConfig::default() };
        assert!(script(&broken).unwrap_err().to_string().contains("control character"));
    }
}
