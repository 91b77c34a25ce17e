"""Mobile-Ins: every cell on an animal learns its box and centre, and a few its mask."""

import copy
import dataclasses
import functools
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval
from torchvision.ops import generalized_box_iou_loss

from decapod.labels.data import Example
from decapod.networks.mobile_ins import FOREGROUND, MASK_STRIDE, STRIDE, UNIT, MobileIns
from decapod.networks.rtmdet import run_kernels
from decapod.training import augment, recipe
from decapod.training.augment import Random, Scene
from decapod.training.collage import CLOSE, Collage, collage
from decapod.training.job import Job
from decapod.training.rtmdet import photos_and_truths, quality_focal

KEPT = 4 / 3  # photos are shrunk once, to this many times the model's side
LEAST_PIXELS = 48  # of an animal; less is background
SPREAD = 0.17  # of an animal's diagonal: how fast the score falls away from its centre
ASKED, NEAR, FAR = 2, 384, 96  # an animal's cells that draw its mask, and the pixels judged


@dataclasses.dataclass(frozen=True)
class Settings(recipe.Settings):
    model_side: int = MobileIns.size[0]  # of the model's input; `size` is that of a training view
    late: float = 0.3  # the last share of the epochs, whose views are as large as that input
    frozen: int = 3  # the backbone's stages that stay as --from gave them
    backbone_rate: float = 0.3  # as a share of the rate
    close_ups: float = 0.2  # the share of views that one animal spans
    crowds: float = 0.7  # the share of the rest whose photo is drawn by its number of animals
    bare: float = 0.12  # the share of all on a made-up ground
    pasted: int = 6  # the most animals, or rows of them, added to a view


class Truth(NamedTuple):
    """One view's animals."""

    classes: Tensor
    boxes: Tensor
    centres: Tensor
    covers: Tensor  # the share of each mask cell that each one covers


def truth_of(made: Collage) -> Truth:
    classes, places, covers = [], [], []
    height, width = np.floor_divide(made.owners.shape, MASK_STRIDE).tolist()
    for number, class_index in enumerate(made.classes, 1):
        mask = (made.owners == number).view(np.uint8)
        x, y, w, h = cv2.boundingRect(mask)
        sums = cv2.moments(mask[y : y + h, x : x + w]) if w else {"m00": 0}
        if (area := sums["m00"]) >= LEAST_PIXELS:
            classes.append(class_index)
            centre = x + 0.5 + sums["m10"] / area, y + 0.5 + sums["m01"] / area
            places.append((x, y, x + w, y + h, *centre))
            covers.append(cv2.resize(mask * 255, (width, height), interpolation=cv2.INTER_AREA))
    boxes, centres = torch.tensor(places).float().reshape(-1, 6).split([4, 2], 1)
    shares = torch.tensor(np.array(covers, np.float32)).reshape(-1, height, width) / 255
    return Truth(torch.tensor(classes, dtype=torch.long), boxes, centres, shares)


def folded(stages: nn.Module) -> nn.Module:
    """A copy for inference, with each of timm's batch norms inside its convolution."""
    stages = copy.deepcopy(stages).eval()
    for block in list(stages.modules()):
        parts: Any = list(block.named_children())
        for (conv_name, conv), (norm_name, norm) in pairwise(parts):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(block, conv_name, fuse_conv_bn_eval(conv, norm))
                block.add_module(norm_name, norm.get_submodule("act"))
    return stages


def _rows(maps: Tensor) -> Tensor:
    """A row for each cell of the batch."""
    return maps.permute(0, 2, 3, 1).flatten(0, 2)


def _owners(covers: list[Tensor], stride: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The rows that lie on an animal, which animal of the batch, its share, and their corners."""
    height, width = covers[0].shape[1:]
    shares, owners, before = [], [], 0
    for cover in covers:
        share, owner = functional.pad(cover, (0, 0, 0, 0, 0, 1)).flatten(1).max(0)
        shares.append(share)
        owners.append(owner + before)
        before += len(cover)
    (rows,) = torch.cat(shares).nonzero(as_tuple=True)
    corners = stride * torch.stack([rows % width, rows // width % height], 1)
    return rows, torch.cat(owners)[rows], torch.cat(shares)[rows], corners


def _each(values: Tensor, owners: Tensor, count: int, how: str = "sum") -> Tensor:
    """For each value, the sum or the largest of its owner's."""
    return values.new_zeros(count).scatter_reduce(0, owners, values, how)[owners]


def _offset_errors(offsets: Tensor, corners: Tensor, centres: Tensor, lengths: Tensor) -> Tensor:
    return (UNIT * offsets + corners - centres).norm(dim=1) / lengths


def _mask_loss(
    kernels: Tensor, corners: Tensor, features: Tensor, truths: list[Truth]
) -> tuple[Tensor, Tensor]:
    """Dice and BCE at random pixels in and round each box, and on other animals; and each IoU."""
    height, width = features.shape[2:]
    sides = corners.new_tensor([width, height])
    spots, rows, wanted = [], [], []
    for index, truth in enumerate(truths):
        if not (count := len(truth.boxes)):
            continue
        low, high = (truth.boxes / MASK_STRIDE).split(2, 1)
        margin = 0.15 * (high - low).amax(1, keepdim=True) + 2
        low, high = (low - margin).clamp(min=0), (high + margin).minimum(sides - 1e-3)
        near = low[:, None].lerp(high[:, None], torch.rand(count, NEAR, 2).to(low)).long()
        anywhere = truth.covers.amax(0).nonzero().flip(1)
        x, y = torch.cat([near, anywhere[torch.randint(len(anywhere), (count, FAR))]], 1).unbind(2)
        spots.append(MASK_STRIDE * torch.stack([x, y], 1))
        rows.append((index * height + y) * width + x)
        wanted.append(truth.covers.flatten(1).gather(1, y * width + x))
    places = torch.cat(rows)
    seen = _rows(features).index_select(0, places.flatten()).unflatten(0, places.shape).mT
    ways = (corners[..., None] - torch.cat(spots)[:, None]) / UNIT
    inputs = torch.cat([ways, seen[:, None].expand(-1, ASKED, -1, -1)], 2)
    logits = run_kernels(kernels, inputs.flatten(0, 1))
    target, chances = torch.cat(wanted).repeat_interleave(ASKED, 0), logits.sigmoid()
    dice = 1 - (2 * (chances * target).sum(1) + 1) / ((chances**2 + target**2).sum(1) + 1)
    entropy = functional.binary_cross_entropy_with_logits(logits, target)
    drawn, true = logits > 0, target > 0.5
    overlaps = (drawn & true).sum(1) / (drawn | true).sum(1).clamp(min=1)
    return dice.mean() + entropy, overlaps.view(-1, ASKED).mean(1)


def segmenter_loss(network: Any, cells: Tensor, features: Tensor, truths: list[Truth]) -> Tensor:
    """Each animal counts alike, whatever its size. A cell's score learns its nearness to the
    centre, times how well its box and its animal's mask are drawn."""
    classes, boxes, centres, _ = (torch.cat(part) for part in zip(*truths, strict=True))
    count, lengths = len(boxes), (boxes[:, 2:] - boxes[:, :2]).norm(dim=1)
    logits = _rows(network.scores(cells))
    quality, importance = torch.zeros_like(logits), torch.ones_like(logits)
    foreground = torch.stack([truth.covers.sum(0) for truth in truths]).clamp(max=1)
    loss = 4 * functional.binary_cross_entropy_with_logits(features[:, FOREGROUND], foreground)
    if count:
        rows, owners, shares, corners = _owners([x.covers for x in truths], MASK_STRIDE)
        offsets = _rows(features).index_select(0, rows)[:, :2]
        errors = _offset_errors(offsets, corners, centres[owners], lengths[owners])
        loss += 6 * errors @ (shares**2 / _each(shares**2, owners, count)) / count

        coarse = [functional.avg_pool2d(x.covers[:, None], STRIDE // MASK_STRIDE) for x in truths]
        rows, owners, shares, corners = _owners([x[:, 0] for x in coarse], STRIDE)
        away = (corners + STRIDE / 2 - centres[owners]).norm(dim=1) / (SPREAD * lengths[owners])
        nearness = shares**2 * (-(away**2) / 2).exp()
        nearness /= _each(nearness, owners, count, "amax")
        weights = nearness + 0.1 * shares**2
        weights /= count * _each(weights, owners, count)
        on_animals = _rows(cells).index_select(0, rows)[..., None, None]
        reach = STRIDE * network.distances(on_animals).flatten(1)
        found = torch.cat([corners - reach[:, :2], corners + reach[:, 2:]], 1)
        misses = generalized_box_iou_loss(found, boxes[owners])
        offsets = network.offsets(on_animals).flatten(1)
        errors = _offset_errors(offsets, corners, centres[owners], lengths[owners])
        loss += (2 * misses + 3 * errors) @ weights

        is_own = owners == torch.arange(count).to(owners)[:, None]
        asked = torch.multinomial(is_own * nearness**2 + 1e-12, ASKED, replacement=True)
        kernels = network.kernels(on_animals[asked.flatten()]).flatten(1)
        mask_loss, overlaps = _mask_loss(kernels, corners[asked], features, truths)
        loss += 2 * mask_loss

        fit = (overlaps[owners] * (1 - misses.detach()).clamp(min=0)).sqrt()
        quality[rows, classes[owners]] = nearness * fit
        importance[rows] = (6 / _each(nearness, owners, count)).sqrt().clamp(max=1.5)[:, None]
    return loss + (importance * quality_focal(logits, quality)).sum() / (2 * max(count, 8))


class MobileInsRecipe(recipe.Recipe):
    needs = "polygons"
    paper = Settings(
        size=(256, 256), epochs=100, batch=5, optimizer="muon", rate=0.0065, warmup_epochs=0.3,
        weight_decay=0.03, average=0.99, hue=0.04, saturation=0.6, brightness=0.4,
        validate_every=5,
    )  # fmt: skip
    quick: ClassVar[dict[str, Any]] = {"epochs": 10}
    collate = staticmethod(photos_and_truths)
    _frozen: Any = None

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        if job.scale != Job.scale:
            raise ValueError("mobile-ins has one size, so leave --scale out")
        if (side := self.settings.model_side) < 1 or side % self.size_step:
            raise ValueError(f"model_side must be a multiple of {self.size_step}")

    def network(self) -> nn.Module:
        network = MobileIns(self.data.classes)
        network.size = self.model_size()
        if self.job.start:
            network.stages[: self.settings.frozen].requires_grad_(False)
            for name, parameter in network.stages.named_parameters():
                parameter.requires_grad &= ".se." not in name  # half of Muon's work, for little
        return network

    def model_size(self) -> tuple[int, int]:
        return self.settings.model_side, self.settings.model_side

    def adopt(self, weights: dict[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
        names = {"conv_stem": "stages.0.0", "bn1": "stages.0.1"}
        names |= {f"blocks.{stage}": f"stages.{stage + 1}" for stage in range(6)}
        renamed = {
            ours + name.removeprefix(timms): tensor
            for name, tensor in weights.items()
            for timms, ours in names.items()
            if name.startswith(timms + ".")
        }
        return renamed or weights

    def rate_factor(self, parameter: str) -> float:
        is_pretrained = self.job.start and parameter.startswith("stages.")
        return self.settings.backbone_rate if is_pretrained else 1.0

    def decode(self, example: Example) -> tuple[Any, Any]:
        pixels, _ = super().decode(example)
        if (ratio := KEPT * self.settings.model_side / max(example.size)) < 1:
            pixels = cv2.resize(pixels, None, fx=ratio, fy=ratio, interpolation=cv2.INTER_AREA)
        return pixels, None

    def scene(self, example: Example) -> Scene:
        scene = super().scene(example)
        matrix = np.diag([*np.divide(scene.pixels.shape[:2], example.size)[::-1], 1])
        animals = [augment.moved(x, matrix, scene.pixels.shape[:2], ()) for x in example.animals]
        return dataclasses.replace(scene, animals=animals)

    @functools.cached_property
    def _animals(self) -> list[tuple[Example, Example]]:
        """For each one to train on, its photo with all labels, and with its own alone."""
        photos = self.data.split("train")
        return [(x, dataclasses.replace(x, animals=[y])) for x in photos for y in x.animals]

    def sample(self, scene: Scene, rng: Random | None) -> tuple[Tensor, Truth]:
        settings, pairs = self.settings, self._animals
        if rng:
            is_close = bool(scene.animals) and rng.random() < settings.close_ups
            if scene.animals and not is_close and rng.random() < settings.crowds:
                scene = self.scene(pairs[rng.integers(len(pairs))][0])
            picks = rng.integers(len(pairs), size=rng.integers(settings.pasted + 1))
            donors = [self.scene(pairs[pick][1]) for pick in picks]
            is_late = self.epoch >= round((1 - settings.late) * settings.epochs)
            size = self.model_size() if is_late else settings.size
            # A small view shows the photo smaller too, so that whole animals fit.
            side = CLOSE if is_close else (settings.model_side + max(size)) / 2
            zoom = side / max(scene.pixels.shape)
            made = collage(scene, donors, size, zoom, settings.bare, rng)
            shown = augment.recolour(Scene(made.pixels), settings, rng)
        else:
            shown = augment.view(scene, self.model_size(), MobileIns.photo, settings, None)
            made = Collage(shown)
        return augment.as_input(shown, MobileIns.photo), truth_of(made)

    def loss(self, network: Any, batch: Any) -> Tensor:
        photos, truths = batch
        if self._frozen is None:
            self._frozen = folded(network.stages[: self.settings.frozen if self.job.start else 0])
        cells, features = network.trunk(photos, self._frozen)
        return segmenter_loss(network, cells, features, truths)
