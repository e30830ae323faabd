"""Jobs on a real Slurm. They run only on the private cluster of scripts/with-slurm."""

import json
import os
import subprocess
import time

import h5py
import pytest

pytestmark = pytest.mark.skipif("ZEROKILN_TEST_CLUSTER" not in os.environ, reason="needs scripts/with-slurm")

SETTINGS = """
game = "gomoku:size=6,row=4"
network = { blocks = 1, channels = 8 }
train.batch_size = 32
workers.exchange_seconds = 0.2
slurm = { partition = "main", minutes = 30, options = ["--comment=a \\"b\\" # c"] }
"""


def output(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def submit(program, *arguments):
    lines = output(program, *arguments, "--slurm", "--json", "--device", "cpu").splitlines()
    return {job["role"]: job["job"] for job in map(json.loads, lines)}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, output("squeue", "--states=all", "--array")
        time.sleep(0.1)


def states(*jobs):
    return output("squeue", "--noheader", "--states=all", "--array", "--format=%T", "--jobs", ",".join(jobs)).split()


def wait_for_end(*jobs):
    wait_until(lambda: not {"PENDING", "RUNNING", "COMPLETING"} & set(states(*jobs)))
    return sorted(states(*jobs))


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def games_in(folder):
    def count(path):
        with h5py.File(path) as shard:
            return len(shard["results"])

    return sum(map(count, folder.glob("*.h5")))


def workers_of(run):
    return {path.name.split("-")[0] for path in run.glob("replay/*.h5")} - {"main"}


def test_a_run_outlives_a_cancelled_worker_a_requeue_and_its_time_limit(program, tmp_path):
    config, run = tmp_path / "config.toml", tmp_path / "it's 100% $HOME"
    # Without a short limit to its lead, a fast worker can play the whole budget before the other has delivered.
    config.write_text(SETTINGS + "workers.trainer_plays = false\nworkers.ahead_seconds = 0.1")
    jobs = submit(program, "train", config, "--run", run, "--games", 12_000, "--workers", 2)
    assert 'Comment=a "b" # c' in output("scontrol", "show", "job", jobs["trainer"])
    wait_until(lambda: len(workers_of(run)) == 2)
    output("scancel", f"{jobs['workers']}_0")
    output("scontrol", "requeue", jobs["trainer"])
    wait_until(lambda: len(read_lines(run / "starts.jsonl")) == 2)
    # What Slurm sends shortly before the time limit.
    output("scancel", "--batch", "--signal=USR1", jobs["trainer"])

    assert wait_for_end(*jobs.values()) == ["CANCELLED", "COMPLETED", "COMPLETED"]
    metrics, starts = read_lines(run / "metrics.jsonl"), read_lines(run / "starts.jsonl")
    assert len(starts) == 3 and (run / "log.txt").read_text().count("interrupted at") == 2
    counted = sum(worker["games"] for line in metrics for worker in line.get("workers", []))
    assert metrics[-1]["games"] == counted == games_in(run / "replay") == 12_000
    said = "".join(path.read_text() for path in run.glob("slurm/workers-*.out"))
    delivered = [int(part.split()[0]) for part in said.split("has delivered ")[1:]]
    assert len(delivered) == 2 and sum(delivered) == 12_000 + games_in(run / "workers/inbox")
    assert not (run / "set-aside").exists()


def test_a_study_runs_as_an_array_and_is_reported(program, tmp_path):
    study, folder = tmp_path / "study.toml", tmp_path / "a study"
    study.write_text(f"seeds = 2\ngames = 1500\n[set]{SETTINGS}[vary]\ntrain.replay_ratio = [1, 2]")
    jobs = submit(program, "ablate", study, "--run", folder)
    first = folder / "variants/replay_ratio=1/seed-1"
    wait_until(lambda: read_lines(first / "metrics.jsonl"))
    output("scancel", "--batch", "--signal=USR1", f"{jobs['runs']}_0")

    assert wait_for_end(*jobs.values()) == ["COMPLETED"] * 5
    assert [games_in(path) for path in folder.glob("variants/*/*/replay")] == [1500] * 4
    assert len(read_lines(first / "starts.jsonl")) == 2
    assert len((folder / "report/runs.csv").read_text().splitlines()) == 5
    assert len(json.loads((folder / "manifest.json").read_text())["variants"][1]["matches"]) == 2


@pytest.mark.parametrize(
    ("command", "keys", "last_run", "last_file"),
    [
        ("ablate", "max_seeds = 2\nmargin = 1", "variants/replay_ratio=2/seed-2", "report/report.html"),
        ("tune", "total = 110", "comparison/variants/base/seed-1", "comparison/report/report.html"),
    ],
)
def test_each_round_submits_the_next(program, tmp_path, command, keys, last_run, last_file):
    file, folder = tmp_path / "file.toml", tmp_path / "some rounds"
    file.write_text(
        f"seeds = 1\ngames = 20\nfinal_games = 20\n{keys}\n[set]{SETTINGS}[vary]\ntrain.replay_ratio = [1, 2]"
    )
    submit(program, command, file, "--run", folder)
    wait_until((folder / last_file).exists)
    wait_until(lambda: not output("squeue", "--noheader"))
    assert games_in(folder / last_run / "replay") == 20


def test_a_refused_job_is_reported_and_takes_the_others_with_it(program, tmp_path):
    arguments = ["--run", tmp_path / "run", "--slurm", "--workers", "1", "--set", "slurm.worker_partition=none"]
    refused = subprocess.run([program, "train", *arguments], capture_output=True, text=True)
    assert refused.returncode == 1 and "Slurm has refused the job" in refused.stderr
    assert "invalid partition" in refused.stderr.lower() and "has been cancelled" in refused.stderr
    wait_until(lambda: not output("squeue", "--noheader"))
