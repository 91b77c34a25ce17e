import pytest
import torch

from decapod import networks


@pytest.mark.parametrize(
    ("network", "parameters"),
    [
        ("crayfish", 2_924_184),
        ("swin-pose", 46_089_939),
        ("yolov5-cbam", 7_202_192),
        ("view-classifier", 23_512_130),
        ("rtmdet-ins", 27_529_370),
        ("centreline", 2_094_752 + 1_811_712),
        ("deeplabcut", 23_729_228),
        ("vitpose", 637_538_071),
    ],
)
def test_parameter_counts(network, parameters):
    with torch.device("meta"):
        assert sum(p.numel() for p in networks.build(network).parameters()) == parameters
