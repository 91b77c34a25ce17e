"""The crab's network: YOLOv8l-pose on a shallow Swin backbone."""

from collections.abc import Sequence

from torch import nn
from torchvision.models.swin_transformer import SwinTransformer
from torchvision.ops import Permute
from ultralytics.nn.modules import Pose
from ultralytics.nn.tasks import PoseModel

from decapod.networks.assembly import Layer, assemble, pyramid_pool, with_neck

KEYPOINTS = ("left-eye", "right-eye", "left-side", "right-side", "front", "behind")
HEAD_WIDTH = 32
# The first stage's width, the neck's widths and its depth.
SCALES = {"paper": (96, (256, 512, 512), 3), "small": (32, (64, 128, 128), 1)}


class _PlainPose(Pose):
    legacy = True  # YOLOv8's class branch: full convolutions, not depthwise ones


def _as_map(channels: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(channels), Permute([0, 3, 1, 2]))


def _backbone(width: int, out: int) -> list[Layer]:
    heads = [width // HEAD_WIDTH << stage for stage in range(4)]
    swin = SwinTransformer([4, 4], width, [2] * 4, heads, [7, 7], stochastic_depth_prob=0).features
    return [
        (-1, swin[:4]),
        (-1, swin[4:6]),
        (-1, swin[6:]),
        (0, _as_map(2 * width)),  # 3: P3
        (1, _as_map(4 * width)),  # 4: P4
        (2, _as_map(8 * width)),
        (-1, pyramid_pool(8 * width, out)),
    ]


class SwinPose(PoseModel):
    def __init__(
        self,
        names: Sequence[str] = ("crab",),
        keypoints: Sequence[str] = KEYPOINTS,
        scale: str = "paper",
    ) -> None:
        width, neck, depth = SCALES[scale]
        shape = [len(keypoints), 3]
        head = _PlainPose(len(names), shape, ch=neck)
        widths = (2 * width, 4 * width, neck[2])
        layers = with_neck(_backbone(width, neck[2]), (3, 4), widths, neck, head, depth)
        assemble(self, layers, names, scale=scale, kpt_shape=shape, yaml_file="Swin-pose")
        self.task, self.kpt_shape = "pose", shape
        self.kpt_names = {index: list(keypoints) for index in self.names}
