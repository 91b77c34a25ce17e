"""How a photo becomes a network's input. The model file carries this, and the C library does it."""

import dataclasses
from collections.abc import Sequence
from typing import Any


@dataclasses.dataclass(frozen=True)
class Photo:
    """Resize, crop or pad to the input's size, then (byte - mean) / deviation.

    `fit` is one of:
      letterbox     as large as fits, centred (Ultralytics)
      top-left      as large as fits, in the corner (MMDetection)
      stretch       to `resize`, by default the input's size; then centred
      shorter-side  as small as covers `resize`; then centred (torchvision's Resize, CenterCrop)
      none          as it is, in the corner
    """

    fit: str = "stretch"
    filter: str = "pillow-bilinear"  # or pillow-bicubic, or opencv-linear
    resize: int | Sequence[int] | None = None  # a side, or height and width
    mean: Sequence[float] = (0, 0, 0)  # of bytes, in the network's order of channels
    deviation: Sequence[float] = (255, 255, 255)
    bgr: bool = False
    pad_value: int = 0
    pad_to: str = "size"  # or step: only to a multiple of the network's stride
    crop_rounding: str = "even"  # or down, for a crop that would start on half a pixel

    def normalised(self, mean: Sequence[float], deviation: Sequence[float]) -> "Photo":
        """With a mean and deviation for pixels from 0 to 1, as PyTorch's libraries state them."""
        return dataclasses.replace(
            self, mean=[255 * float(x) for x in mean], deviation=[255 * float(x) for x in deviation]
        )

    def imagenet(self) -> "Photo":
        return self.normalised((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))

    def facts(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if value is not None}
        return fields | ({"resize": [self.resize] * 2} if isinstance(self.resize, int) else {})
