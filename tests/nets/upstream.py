"""The frameworks that the heads are compared with, installed from PyPI under the build folder.

They come without their long lists of dependencies, and only the parts in use are imported.
"""

import importlib
import subprocess
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock

import torchvision

PACKAGES = (
    "mmdet==3.3.0 mmengine==0.10.7 mmcv-lite==2.1.0 deeplabcut==3.0.2 "
    "mmpose==0.29.0 "  # the series that ViTPose's own code is a fork of
    "addict yapf platformdirs rich markdown-it-py mdurl termcolor six terminaltables pycocotools "
    "shapely einops ruamel.yaml pydantic==2.11.7 pydantic-core==2.33.2 annotated-types "
    "typing-inspection"
)


def install(folder):
    stamp = folder / "packages.txt"
    if not stamp.exists() or stamp.read_text() != PACKAGES:
        uv = [Path(sys.executable).with_name("uv"), "pip", "install", "--python", sys.executable]
        subprocess.run([*uv, "-q", "--no-deps", "--target", folder, *PACKAGES.split()], check=True)
        stamp.write_text(PACKAGES)
    sys.path.append(str(folder))


def _skip_start_up(folder, *packages):
    """Lets a package's modules be imported without its __init__, which would import them all."""
    for name in packages:
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(folder.joinpath(*name.split(".")))]


def mmdetection():
    def nms(boxes, scores, iou_threshold, offset):
        assert offset == 0
        return torchvision.ops.nms(boxes, scores, iou_threshold)

    # Of MMCV's compiled operators, RTMDet needs only this.
    sys.modules["mmcv._ext"] = MagicMock(nms=nms, __spec__=ModuleSpec("mmcv._ext", None))
    importlib.import_module("mmdet.utils").register_all_modules()
    return importlib.import_module("mmdet")


def deeplabcut(folder):
    root = "deeplabcut.pose_estimation_pytorch"
    _skip_start_up(folder, "deeplabcut", root)
    for unused in ("utils", "utils.auxiliaryfunctions", "core.inferenceutils"):
        sys.modules[f"deeplabcut.{unused}"] = MagicMock()
    sys.modules[f"{root}.data.utils"] = MagicMock()
    return importlib.import_module(f"{root}.models")


def mmpose(folder):
    """Its functions from boxes to crops, and from heat maps to points."""
    parts = [f"mmpose.core.{part}" for part in ("post_processing", "bbox", "evaluation")]
    _skip_start_up(folder, "mmpose", "mmpose.core", *parts)
    functions = sys.modules[parts[0]]
    for part, name in zip(parts, ("post_transforms", "transforms", "top_down_eval"), strict=True):
        module = importlib.import_module(f"{part}.{name}")
        vars(functions).update({k: v for k, v in vars(module).items() if not k.startswith("_")})
    return functions
