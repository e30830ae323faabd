#!/usr/bin/env python3
"""Plays a Gomoku move from an ONNX export. Needs only `pip install onnxruntime`.

scripts/onnx_move.py model.onnx h8 h9 i8
"""

import json
import sys

import numpy as np
import onnxruntime

if len(sys.argv) < 2:
    sys.exit(__doc__)
session = onnxruntime.InferenceSession(sys.argv[1])
metadata = session.get_modelmeta().custom_metadata_map
names, network = json.loads(metadata["actions"]), json.loads(metadata["network"])
moves = [move.lower() for move in sys.argv[2:]]
if not metadata["game"].startswith("gomoku") or len(set(moves) & set(names)) < len(moves):
    sys.exit(f"expected different moves of Gomoku from {names[0]} to {names[-1]}; the model plays {metadata['game']}")

cells = [names.index(move) for move in moves]
_, channels, height, width = session.get_inputs()[0].shape
planes = np.zeros((channels, height * width), np.float32)
mover = len(cells) % 2
first = 0 if network["colours"] == "absolute" else mover
planes[0, cells[first::2]] = planes[1, cells[1 - first :: 2]] = 1
planes[2] = 1 if first == mover else -1
for plane, cell in zip(planes[3:], reversed(cells), strict=False):
    plane[cell] = 1

(logits,), (value,) = session.run(["policy", "value"], {"planes": planes.reshape(1, channels, height, width)})
logits[cells] = -np.inf
print(f"{names[logits.argmax()]} {value:+.4f}")
