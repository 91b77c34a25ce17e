"""IMASHRIMP's two ResNet-50s, whose answers pick the pose network."""

from collections.abc import Sequence

from torchvision.models.resnet import BasicBlock, Bottleneck, ResNet

from decapod.convert.cut import Classifier
from decapod.convert.photo import Photo

SCALES = {"paper": (Bottleneck, [3, 4, 6, 3]), "small": (BasicBlock, [1, 1, 1, 1])}


class Discriminator(ResNet):
    """Sees the whole photo, stretched to the input."""

    names: Sequence[str]

    def __init__(self, names: Sequence[str] = (), scale: str = "paper") -> None:
        super().__init__(*SCALES[scale], num_classes=len(names or self.names))
        self.names = names or self.names

    def decapod_cut(self) -> Classifier:
        return Classifier(self, Photo("stretch").imagenet(), self.names)


class ViewDiscriminator(Discriminator):
    names = ("lateral", "dorsal")


class RostrumDiscriminator(Discriminator):
    names = ("intact", "broken")
