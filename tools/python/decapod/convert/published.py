"""timm's and transformers' models, with the labels and pre-processing that they come with."""

import dataclasses
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from decapod.convert.cut import Classifier, Cut, derives_from
from decapod.convert.errors import ConversionError
from decapod.convert.graph import Graph
from decapod.convert.photo import Photo

PILLOW_FILTERS = {2: "pillow-bilinear", 3: "pillow-bicubic"}
# In levels of a byte: transformers resizes with torchvision, whose weights are coarser.
MOST_DIFFERENCE = 2.5


class _Published(Classifier):
    """A classifier if it gives a logit for each of its labels; else it gives plain tensors."""

    def facts(self, graph: Graph, classes: Sequence[str], photo: Photo | None) -> dict[str, Any]:
        facts = super().facts(graph, classes, photo)
        if graph.outputs[0].node.shape == (1, 1, len(classes or self.classes)):
            return facts
        return {"role": "tensors"} | {key: facts[key] for key in facts.keys() & {"photo"}}


def _timm_labels(network: Any) -> list[str]:
    from timm.data import imagenet_info

    card, count = network.pretrained_cfg, getattr(network, "num_classes", 0)
    if len(names := card.get("label_names") or ()) == count:
        described = card.get("label_descriptions") or {}
        listed = names.values() if isinstance(names, dict) else names
        return [str(described.get(name, name)) for name in listed]
    subset = imagenet_info.infer_imagenet_subset(network)
    if not subset or card.get("num_classes") != count:
        return [str(index) for index in range(count)]
    imagenet = imagenet_info.ImageNetInfo(subset)
    return [imagenet.index_to_description(index) for index in range(count)]


def _timm_photo(network: Any, size: Sequence[int]) -> Photo | None:
    from timm.data.config import resolve_model_data_config

    data = resolve_model_data_config(network)
    fit = {"center": "shorter-side", "squash": "stretch"}.get(data["crop_mode"])
    filter_ = f"pillow-{data['interpolation']}"
    if not fit or filter_ not in PILLOW_FILTERS.values() or len(data["mean"]) != 3:
        return None
    resize = [math.floor(side / data["crop_pct"]) for side in size]
    return Photo(fit, filter_, resize).normalised(data["mean"], data["std"])


def _processor(name: str) -> Any:
    from transformers import AutoImageProcessor

    try:
        return AutoImageProcessor.from_pretrained(name, trust_remote_code=False) if name else None
    except (OSError, ValueError):
        return None


def _readings(processor: Any) -> Iterator[Photo]:
    """What a processor's settings may mean: each family of models reads them in its own way."""
    stated, filter_ = processor.size, PILLOW_FILTERS.get(processor.resample)
    if not stated or not filter_:
        return
    if side := stated.get("shortest_edge"):
        wider = int(side / (getattr(processor, "crop_pct", None) or 224 / 256))
        fits = [
            ("shorter-side", [side] * 2),
            ("shorter-side", [wider] * 2),
            ("stretch", [side] * 2),
        ]
    else:
        fits = [("stretch", [stated.get("height") or 1, stated.get("width") or 1])]
    for (fit, resize), bgr in itertools.product(fits, (False, True)):
        photo = Photo(fit, filter_, resize, bgr=bgr, crop_rounding="down")
        if processor.do_normalize:
            levels = (np.broadcast_to(x, 3) for x in (processor.image_mean, processor.image_std))
            photo = photo.normalised(*(x.tolist() for x in levels))
        yield photo


def _reproduces(photo: Photo, probe: Any, expected: Any) -> bool:
    """For a probe that is wider than it is high."""
    height, width = np.broadcast_to(photo.resize or 0, 2).tolist()
    if photo.fit == "shorter-side":
        width = height * probe.width // probe.height
    number = next(key for key, name in PILLOW_FILTERS.items() if name == photo.filter)
    rows, columns = expected.shape[:2]
    top, left = (height - rows) // 2, (width - columns) // 2
    ours = probe.resize((width, height), number).crop((left, top, left + columns, top + rows))
    theirs = expected * photo.deviation + photo.mean
    pixels = np.asarray(ours)[..., :: -1 if photo.bgr else 1]
    return bool(np.abs(pixels - theirs).max() <= MOST_DIFFERENCE)


def _probe(processor: Any) -> tuple[Any, Any]:
    """A picture of noise, and what the processor makes of it, channels last."""
    from PIL import Image

    probe = Image.fromarray(np.random.default_rng(0).integers(0, 256, (301, 413, 3), np.uint8))
    return probe, processor(probe, return_tensors="pt")["pixel_values"][0].movedim(0, -1).numpy()


def _transformers_photo(network: Any, size: Sequence[int]) -> Photo | None:
    if not (processor := _processor(network.name_or_path)):
        return None
    probe, expected = _probe(processor)
    for photo in _readings(processor) if expected.shape[2:] == (3,) else ():
        if _reproduces(photo, probe, expected):
            resize = np.multiply(photo.resize or 0, size) // expected.shape[:2]
            return dataclasses.replace(photo, resize=resize.tolist())
    return None


def _cut_transformers(network: Any, size: Sequence[int]) -> Cut:
    config = network.config
    problem = getattr(config, "problem_type", None)
    classifies = "ForImageClassification" in type(network).__name__ and problem != "regression"
    labels = [config.id2label[i] for i in range(config.num_labels)] if classifies else []
    cut = _Published(network, _transformers_photo(network, size), labels)
    cut.multi_label = problem == "multi_label_classification"
    return cut


def cut_published(network: Any, size: Sequence[int]) -> Cut | None:
    """None unless the module is timm's or transformers'."""
    if derives_from(network, "transformers.modeling_utils.PreTrainedModel"):
        return _cut_transformers(network, size)
    if type(network).__module__.startswith("timm.") and hasattr(network, "pretrained_cfg"):
        return _Published(network, _timm_photo(network, size), _timm_labels(network))
    return None


def _load_timm(name: str, is_folder: bool) -> tuple[nn.Module, Any]:
    import timm

    network: Any = timm.create_model(("local-dir:" if is_folder else "hf-hub:") + name, True)
    return network, network.pretrained_cfg["input_size"][1:]


def _load_transformers(name: str, config: dict[str, Any]) -> tuple[nn.Module, Any]:
    import transformers

    kind = next(iter(config.get("architectures") or ()), "AutoModel")
    if not hasattr(transformers, kind):
        raise ConversionError(f"transformers has no {kind}; load it and call decapod.export")
    network = getattr(transformers, kind).from_pretrained(name, trust_remote_code=False)
    if network.main_input_name != "pixel_values":
        raise ConversionError(f"it takes {network.main_input_name}, not pictures")
    processor = _processor(name)
    return network, _probe(processor)[1].shape[:2] if processor else config.get("image_size")


def load_published(source: Path) -> tuple[nn.Module, Any]:
    """A folder's model, or OWNER/NAME from the Hugging Face hub, and its usual input size."""
    try:
        if source.is_dir():
            description = source / "config.json"
        else:
            from huggingface_hub import hf_hub_download

            description = Path(hf_hub_download(str(source), "config.json"))
        config = json.loads(description.read_text())
        if "model_type" in config:
            return _load_transformers(str(source), config)
        return _load_timm(str(source), source.is_dir())
    except ConversionError:
        raise
    except ImportError as cause:
        raise ConversionError(f"{cause}; install decapod[hub]") from cause
    except Exception as cause:
        what = "this folder" if source.is_dir() else "no such file, and the hub"
        raise ConversionError(f"{what} gives no timm or transformers model: {cause}") from cause
