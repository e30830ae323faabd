"""One CPU thread, beside PyTorch and ONNX Runtime. Each gets whichever batch size and memory layout suits it."""

import io
import itertools

import torch

from .tower import Shape, Tower, boards, own_speed, per_second

# isort: split
import onnxruntime  # PyTorch may bring a newer C++ runtime, which has to be loaded first.

SHAPES = [Shape(9, 4, 32), Shape(15, 4, 32), Shape(15, 6, 64)]
LAYOUTS = [torch.contiguous_format, torch.channels_last]
PLAY_BATCHES = [8, 64]
TRAINING_BATCH = 128


def onnx_runtime_inference(shape: Shape, count: int) -> float:
    planes = boards(shape, count)
    file = io.BytesIO()
    tower = Tower(shape, batch_norm=False).eval()
    torch.onnx.export(tower, (planes,), file, input_names=["planes"], dynamo=False)  # type: ignore[arg-type]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file.getvalue(), options, providers=["CPUExecutionProvider"])
    return per_second(count, lambda: session.run(None, {"planes": planes.numpy()}))


def pytorch_inference(shape: Shape, count: int, layout: torch.memory_format) -> float:
    tower = Tower(shape, batch_norm=False).eval().to(memory_format=layout)
    planes = boards(shape, count, layout)
    with torch.inference_mode():
        return per_second(count, lambda: tower(planes))


def pytorch_training(shape: Shape, layout: torch.memory_format) -> float:
    tower = Tower(shape, batch_norm=True).to(memory_format=layout)
    optimiser = torch.optim.AdamW(tower.parameters())
    planes = boards(shape, TRAINING_BATCH, layout)
    labels = torch.randint(3, (TRAINING_BATCH,))

    def step() -> None:
        tower.loss(planes, labels).backward()
        optimiser.step()
        optimiser.zero_grad()

    return per_second(TRAINING_BATCH, step)


def measure(program: str, shape: Shape) -> list[float]:
    """Inference by zerokiln, ONNX Runtime and PyTorch, then training by zerokiln and PyTorch."""
    own = own_speed(program, shape, "--threads=1", "--device=cpu", "--set=train.precision=f32")
    return [
        own["inference_per_s"],
        max(onnx_runtime_inference(shape, count) for count in PLAY_BATCHES),
        max(pytorch_inference(shape, count, layout) for count, layout in itertools.product(PLAY_BATCHES, LAYOUTS)),
        own["training_per_s"],
        max(pytorch_training(shape, layout) for layout in LAYOUTS),
    ]


def report(program: str, shapes: list[Shape], rounds: int) -> None:
    torch.set_num_threads(1)
    print(f"Positions a second, with PyTorch {torch.__version__} and ONNX Runtime {onnxruntime.__version__}:\n")
    print("| Board, network | Inference | ONNX Runtime | PyTorch | Lead | Training | PyTorch | Lead |")
    print("| --- " * 8 + "|")
    for shape in shapes or SHAPES:
        figures = [measure(program, shape) for _ in range(rounds)]
        infer, onnx_infer, torch_infer, train, torch_train = map(max, zip(*figures, strict=True))
        print(
            f"| {shape} "
            f"| {infer:,.0f} | {onnx_infer:,.0f} | {torch_infer:,.0f} | {infer / max(onnx_infer, torch_infer):.2f}× "
            f"| {train:,.0f} | {torch_train:,.0f} | {train / torch_train:.2f}× |"
        )
