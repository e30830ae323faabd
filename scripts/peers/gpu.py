"""One GPU, beside PyTorch on the same card. PyTorch's batches stay on the card, while zerokiln's travel."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from .tower import Shape, Tower, boards, json_lines, own_speed, per_second

SHAPES = [Shape(15, 6, 64), Shape(15, 10, 128), Shape(15, 20, 256)]
PRESET = "gomoku15-gpu"

# From so many channels on, training batches are smaller than the preset's, so that they fit a card with 8 GB.
WIDE_CHANNELS = 256
WIDE_BATCH = 128

# No compilation begins after this many seconds, so that all is done in eight minutes.
LAST_COMPILATION = 420

# The calls that are launched before the host waits, as a trainer would.
QUEUED_CALLS = 4


@dataclass
class Peer:
    """PyTorch with one network: eager in f32, or compiled and in half precision."""

    device: torch.device
    shape: Shape
    half: bool

    def tower(self, batch_norm: bool) -> Tower:
        tower = Tower(self.shape, batch_norm).to(self.device).to(memory_format=torch.channels_last)
        if self.half:
            # All blocks share one compilation, so depth costs no time.
            torch.compiler.reset()
            for block in tower.blocks:
                block.compile(dynamic=False)
        return tower

    def planes(self, count: int) -> Tensor:
        return boards(self.shape, count, torch.channels_last).to(self.device)

    def rate(self, positions: int, call: Callable[[], Tensor]) -> float:
        def work() -> None:
            results = [call() for _ in range(QUEUED_CALLS)]
            results[-1].cpu()

        return per_second(QUEUED_CALLS * positions, work)

    def inference(self, count: int) -> float:
        dtype = torch.float16 if self.half else torch.float32
        tower = self.tower(batch_norm=False).to(dtype).eval()
        planes = self.planes(count).to(dtype)
        with torch.no_grad():
            return self.rate(count, lambda: tower(planes)[1])

    def training(self, count: int) -> float:
        tower = self.tower(batch_norm=True)
        optimiser = torch.optim.AdamW(tower.parameters(), fused=True)
        planes = self.planes(count)
        labels = torch.randint(3, (count,), device=self.device)

        def step() -> Tensor:
            with torch.autocast(self.device.type, torch.float16, enabled=self.half):
                loss = tower.loss(planes, labels)
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            return loss.detach()

        return self.rate(count, step)


def cell(measure: Callable[[int], float], batch_size: int) -> str:
    """A peer that lacks a compiler or memory must not cost the other figures."""
    try:
        return f"{measure(batch_size):,.0f}"
    except RuntimeError as error:
        print(f"warning: PyTorch has failed: {str(error).splitlines()[0]}", file=sys.stderr)
        return "failed"


def report_run(program: str, options: list[str], minutes: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder) / "run"
        *checkpoints, summary = json_lines(program, "train", PRESET, f"--run={run}", f"--minutes={minutes}", *options)
    print(f"`{PRESET}` on {summary['device']}, with the raw policy's wins in the benchmark:\n")
    print("| Seconds | Games | Steps | Win rate |")
    print("| --- " * 4 + "|")
    for line in checkpoints:
        if "win_rate" in line:
            print(f"| {line['seconds']:.0f} | {line['games']:,} | {line['steps']:,} | {line['win_rate']:.1%} |")


def peer_device(wanted: str | None) -> torch.device | None:
    """The card that zerokiln counts as the first."""
    os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    if wanted:
        return torch.device(wanted)
    if torch.cuda.is_available():
        return torch.device("cuda")
    if torch.backends.mps.is_available():
        return torch.device("mps")
    print("warning: PyTorch finds no GPU, so only zerokiln is timed; --peer-device names one", file=sys.stderr)
    return None


def row(program: str, shape: Shape, precision: str, options: list[str], peer: Peer | None) -> list[str]:
    settings = [f"--set={section}.precision={precision}" for section in ["selfplay", "train"]]
    if shape.channels >= WIDE_CHANNELS:
        settings.append(f"--set=train.batch_size={WIDE_BATCH}")
    try:
        own = own_speed(program, shape, f"--config={PRESET}", *settings, *options)
    except subprocess.CalledProcessError:
        return ["failed"] * 5
    return [
        f"{own['inference_per_s']:,.0f} in {own['precision']}",
        cell(peer.inference, own["batch_size"]) if peer else "not timed",
        f"{own['training_per_s']:,.0f} in {own['training_precision']}",
        cell(peer.training, own["training_batch_size"]) if peer else "not timed",
        f"{own['simulations_per_s'] / own['inference_per_s']:.0%}",
    ]


def report(program: str, shapes: list[Shape], options: list[str], minutes: float, wanted: str | None) -> None:
    began = time.monotonic()
    device = peer_device(wanted)
    is_cuda = device is not None and device.type == "cuda"
    torch.backends.cudnn.benchmark = True
    # Otherwise its f32 would be TF32, on tensor cores.
    torch.backends.cudnn.allow_tf32 = False
    report_run(program, options, minutes)

    name = torch.cuda.get_device_name(device) if is_cuda else device or "no device"
    print(f"\nPositions a second, with PyTorch {torch.__version__} on {name}:\n")
    print("| Board, network | Precision | Inference | PyTorch | Training | PyTorch | Self-play's share of inference |")
    print("| --- " * 7 + "|")
    for shape in shapes or SHAPES:
        for precision in ["f32", "f16"]:
            half = precision == "f16"
            has_time = not half or time.monotonic() - began < LAST_COMPILATION
            peer = Peer(device, shape, half) if device is not None and has_time else None
            cells = [str(shape), precision, *row(program, shape, precision, options, peer)]
            print(f"| {' | '.join(cells)} |", flush=True)
            if is_cuda:
                torch.cuda.empty_cache()
    print(f"\nThis took {time.monotonic() - began:.0f} seconds.")
