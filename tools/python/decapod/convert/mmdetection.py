"""Reads MMDetection's RTMDet-Ins checkpoints, without MMDetection."""

import ast
import dataclasses
import math
import pickle
from typing import Any

import torch
from torch import Tensor, nn

from decapod.convert.errors import ConversionError
from decapod.networks.rtmdet import LEVELS, RtmDetIns

FRAMEWORKS = ("mmcv", "mmdet", "mmengine")


class _AnyAttribute(type):
    def __getattr__(cls, name: str) -> None:
        if name.startswith("__"):
            raise AttributeError(name)


class _StandIn(dict[Any, Any], metaclass=_AnyAttribute):
    """For the logs and settings that a checkpoint holds as the frameworks' own objects."""

    def __init__(self, *_arguments: Any) -> None:
        pass

    def __setstate__(self, _state: Any) -> None:
        pass


class Unpickler(pickle.Unpickler):
    """With this, the module can be torch.load's `pickle_module`."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] in FRAMEWORKS:
            return _StandIn
        return super().find_class(module, name)


load = pickle.load  # for the headers of PyTorch's older format


def is_rtmdet(saved: Any) -> bool:
    weights = saved.get("state_dict") if isinstance(saved, dict) else None
    return isinstance(weights, dict) and "bbox_head.rtm_cls.0.weight" in weights


def _value(node: ast.expr) -> Any:
    """A setting from its source text, which is parsed but never run."""
    if isinstance(node, ast.Call):
        return {keyword.arg: _value(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item) for item in node.elts]
    return node.value if isinstance(node, ast.Constant) else None


def _config(text: str) -> dict[str, Any]:
    settings = (line for line in ast.parse(text).body if isinstance(line, ast.Assign))
    return {ast.unparse(line.targets[0]): _value(line.value) for line in settings}


def _network(weights: dict[str, Tensor], names: Any) -> RtmDetIns:
    """Widths, depths and the number of classes are read off the weights."""
    count = len(weights["bbox_head.rtm_cls.0.weight"])
    names = [names] if isinstance(names, str) else list(names or map(str, range(count)))
    if len(names) > count:
        raise ConversionError(f"it names {len(names)} classes, but its network has {count}")
    # A config that keeps COCO's 80 outputs for a few classes trains all the same.
    names += map(str, range(len(names), count))
    widen = len(weights["backbone.stem.2.conv.weight"]) / 64
    blocks = {key.split(".")[4] for key in weights if key.startswith("backbone.stage2.1.blocks.")}
    towers = [weights[f"bbox_head.cls_convs.{level}.0.conv.weight"] for level in range(LEVELS)]
    shared = all(torch.equal(tower, towers[0]) for tower in towers)
    network = RtmDetIns(names, (widen, len(blocks) / 6), shared)
    network.load_state_dict(weights)
    return network


def _follow_parts(network: RtmDetIns, model: dict[str, Any]) -> None:
    """What leaves no trace in the weights."""
    for name, part in network.named_children():
        settings = model.get(name, {})
        if (activation := settings.get("act_cfg", {}).get("type", "SiLU")) not in ("SiLU", "Swish"):
            raise ConversionError(f"its {name} uses {activation}, not SiLU")
        unstated = {"eps": 1e-3} if settings and name != "bbox_head" else {}
        for layer in part.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eps = settings.get("norm_cfg", unstated).get("eps", layer.eps)
    if model.get("bbox_head", {}).get("anchor_generator", {}).get("offset", 0) != 0:
        raise ConversionError("its priors are offset from the corners of their cells")


def _follow_test(network: RtmDetIns, test: dict[str, Any]) -> None:
    stated = {
        "min_score": test.get("score_thr"),
        "max_per_level": test.get("nms_pre"),
        "max_objects": test.get("max_per_img"),
        "max_overlap": test.get("nms", {}).get("iou_threshold"),
        "class_agnostic": test.get("nms", {}).get("class_agnostic"),
    }
    network.decoding = {**network.decoding, **{k: v for k, v in stated.items() if v is not None}}
    if test.get("nms", {}).get("type", "nms") != "nms" or test.get("min_bbox_size"):
        raise ConversionError("its test_cfg asks for soft NMS or a min_bbox_size")
    # The head cuts masks at a logit of 0, so another threshold goes into their last bias.
    threshold = test.get("mask_thr_binary", 0.5)
    for bias in (layer.get_parameter("bias") for layer in network.bbox_head.rtm_kernel):
        bias.data[-1] -= math.log(threshold / (1 - threshold))


def _follow_photo(network: RtmDetIns, config: dict[str, Any]) -> None:
    if colours := config.get("model", {}).get("data_preprocessor"):
        network.photo = dataclasses.replace(
            network.photo,
            mean=colours.get("mean") or (0, 0, 0),
            deviation=colours.get("std") or (1, 1, 1),
            bgr=not (colours.get("bgr_to_rgb") or colours.get("rgb_to_bgr")),
        )
    loader = config.get("test_dataloader") or {}
    for step in loader.get("dataset", {}).get("pipeline", ()):
        if step.get("type") == "Resize" and not step.get("keep_ratio"):
            raise ConversionError("its test pipeline stretches photos")
        if step.get("type") == "Resize" and step.get("scale"):
            width, height = step["scale"]
            network.size = (-(-height // 32) * 32, -(-width // 32) * 32)


def rtmdet_from(saved: dict[str, Any]) -> RtmDetIns:
    """The network, with the classes, size and thresholds of the checkpoint's own config."""
    meta, weights = saved.get("meta", {}), saved["state_dict"]
    if "bbox_head.rtm_kernel.0.weight" not in weights:
        raise ConversionError("it is an RTMDet without masks; only RTMDet-Ins converts")
    described = meta.get("dataset_meta", {})
    try:
        network = _network(weights, described.get("classes") or described.get("CLASSES"))
        config = _config(meta.get("cfg", ""))
        _follow_parts(network, config.get("model", {}))
        _follow_test(network, config.get("model", {}).get("test_cfg", {}))
        _follow_photo(network, config)
    except (AttributeError, KeyError, RuntimeError, SyntaxError, TypeError) as cause:
        reason = " ".join(str(cause).split())[:300]
        raise ConversionError(f"it is not an RTMDet-Ins that decapod knows: {reason}") from cause
    return network
