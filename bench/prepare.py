"""Writes one case in each engine's format: `python -m bench.prepare CASE FOLDER`."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pnnx
import torch
from torch.utils import _pytree as pytree

import decapod
from bench.cases import CASES


def main(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    case = CASES[name]()
    os.chdir(folder)  # pnnx writes beside itself
    decapod.export(case.module, case.inputs, "model.safetensors")
    for index, tensor in enumerate(case.inputs):
        np.save(f"input{index}.npy", tensor.numpy())
    with torch.no_grad():
        np.savez(
            "expected.npz", *(y.numpy() for y in pytree.tree_leaves(case.network(*case.inputs)))
        )
        torch.onnx.export(case.network, case.inputs, "model.onnx", dynamo=False, opset_version=20)
        try:
            pnnx.export(case.network, "model.pt", case.inputs, fp16=False)
        except Exception as error:  # the table will say that ncnn cannot run it
            print(f"pnnx failed: {error}")
    Path("case.json").write_text(json.dumps({"title": case.title, "objects": case.objects}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
