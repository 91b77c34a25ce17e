"""Trains Crayfish-YOLO with Ultralytics' trainer."""

from pathlib import Path
from typing import Any
from unittest import mock

import torch
from ultralytics.models.yolo.segment import SegmentationTrainer

from decapod.networks.crayfish import CrayfishYolo

# The paper's table 4. What it leaves out stays at Ultralytics' defaults, as it did there.
PAPER_SETTINGS = {
    "epochs": 300,
    "patience": 0,
    "batch": 16,
    "imgsz": 640,
    "close_mosaic": 10,
    "optimizer": "SGD",
    "lr0": 0.01,
    "lrf": 0.01,
    "momentum": 0.937,
    "weight_decay": 0.0005,
    "warmup_epochs": 3.0,
}
# For runs of a few dozen epochs, in which the paper's schedule would barely leave its warm-up.
QUICK_SETTINGS = {
    "epochs": 20,
    "batch": 8,
    "nbs": 8,
    "imgsz": 320,
    "close_mosaic": 4,
    "optimizer": "AdamW",
    "lr0": 0.002,
    "lrf": 0.03,
    "momentum": 0.9,
    "warmup_epochs": 1.0,
    "warmup_bias_lr": 0.0,
    "mosaic": 0.5,
    "scale": 0.3,
    "flipud": 0.5,
    "cache": "ram",
}


class _Trainer(SegmentationTrainer):
    def __init__(self, scale: str, settings: dict[str, Any]) -> None:
        super().__init__(overrides=settings)
        self.network_scale = scale

    def setup_model(self) -> None:
        self.model = CrayfishYolo(list(self.data["names"].values()), self.network_scale)
        if self.device.type == "cpu":  # depthwise layers train far faster in this layout
            self.model.to(memory_format=torch.channels_last)


def train(
    data: Path, folder: Path, scale: str, quick: bool, threads: int, settings: dict[str, Any]
) -> tuple[Path, dict[str, float]]:
    """Train on a YOLO data set; return the best checkpoint and its validation scores."""
    place = {"project": str(folder.resolve().parent), "name": folder.resolve().name}
    trainer = _Trainer(
        scale,
        {
            **PAPER_SETTINGS,
            **(QUICK_SETTINGS if quick else {}),
            **place,
            "model": "Crayfish-YOLO",
            "data": str(data.resolve()),
            "pretrained": False,
            "amp": False,  # its check downloads a model
            "plots": False,
            **settings,
        },
    )
    torch.set_num_threads(threads)  # after the trainer, which leaves a core idle
    # Ultralytics would re-encode, in place, each JPEG with bytes after its end, as phones write.
    with mock.patch("ultralytics.data.utils._replace_image"):
        trainer.train()
    return Path(trainer.best), trainer.metrics
