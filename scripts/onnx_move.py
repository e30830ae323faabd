#!/usr/bin/env python3
"""Plays a move from an ONNX export of any game. Needs the Python package and `pip install onnxruntime`.

scripts/onnx_move.py model.onnx h8 h9 i8
"""

import json
import sys

import onnxruntime

import zerokiln as zk

if len(sys.argv) < 2:
    sys.exit(__doc__)
session = onnxruntime.InferenceSession(sys.argv[1])
metadata = session.get_modelmeta().custom_metadata_map
network = json.loads(metadata["network"])
try:
    state = zk.game(metadata["game"]).start().play(*sys.argv[2:])
except ValueError as error:
    sys.exit(f"{error}; the model plays {metadata['game']}")
if state.result:
    sys.exit("the game is over")

planes = state.encode(network["colours"], network["history"], network.get("hints", 0))
(logits,), (value,) = session.run(["policy", "value"], {"planes": planes[None]})
print(f"{state.legal[logits[state.legal_actions].argmax()]} {value:+.4f}")
