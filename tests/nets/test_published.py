"""timm's and transformers' models, from photo to classes, against their own pipelines."""

import json
import subprocess
import sys

import numpy as np
import pytest
import timm
import torch
from PIL import Image, ImageOps
from safetensors.numpy import load_file

import decapod
from decapod.convert.checkpoint import convert

from .scenes import SIZES, batch_of_scenes, liven, scene


def timm_transform(network, **changes):
    return timm.data.create_transform(**timm.data.resolve_model_data_config(network) | changes)


def test_timm_folder(tmp_path):
    torch.manual_seed(0)
    network = liven(timm.create_model("test_resnet", num_classes=3), batch_of_scenes(64))
    card = {"label_names": ["crab", "prawn", "krill"]}
    timm.models.save_for_hf(network, tmp_path, card, safe_serialization=True)
    convert(tmp_path, tmp_path / "m")
    model, photo = decapod.load(tmp_path / "m"), scene(700, 333)
    theirs = network(timm_transform(network)(Image.fromarray(photo))[None]).softmax(1)[0]
    found = {model.classes[top.class_index]: top.score for top in model.detect(photo)}
    assert found == pytest.approx(
        dict(zip(card["label_names"], theirs.tolist(), strict=True)), 1e-4
    )


def test_timm_module_without_classes_at_an_oblong_size(tmp_path):
    network = timm.create_model("test_resnet", num_classes=0)
    decapod.export(network, torch.rand(1, 3, 64, 96), tmp_path / "m")
    model, transform = decapod.load(tmp_path / "m"), timm_transform(network, input_size=(3, 64, 96))
    for photo in (scene(*size) for size in SIZES):
        np.testing.assert_allclose(
            model.prepare(photo)[0], transform(Image.fromarray(photo)), atol=1e-6
        )
    with pytest.raises(decapod.DecapodError, match="gives raw tensors"):
        model.detect(photo)


@pytest.mark.slow
def test_transformers_folder_with_several_labels_at_once(tmp_path):
    import transformers

    torch.manual_seed(0)
    labels = {"id2label": dict(enumerate("abc")), "problem_type": "multi_label_classification"}
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], **labels
    )
    network = liven(transformers.ResNetForImageClassification(config), batch_of_scenes(64))
    with pytest.warns(UserWarning, match="pre-processing is not known"):
        decapod.export(network, torch.rand(1, 3, 64, 64), tmp_path / "m")
    processor = transformers.ConvNextImageProcessorPil(size={"shortest_edge": 64})
    network.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    convert(tmp_path, tmp_path / "m")
    model, photo = decapod.load(tmp_path / "m"), scene(640, 473)
    theirs = network(**processor(photo, return_tensors="pt")).logits[0].sigmoid().tolist()
    found = {model.classes[top.class_index]: top.score for top in model.detect(photo)}
    assert found == pytest.approx(dict(zip("abc", theirs, strict=True)), abs=1e-5)


def test_what_is_no_model_is_named(tmp_path):
    with pytest.raises(decapod.ConversionError, match="this folder gives no timm or transformers"):
        convert(tmp_path, tmp_path / "m")
    with pytest.raises(decapod.ConversionError, match=r"runs/best.pt: no such file$"):
        convert(type(tmp_path)("runs/best.pt"), tmp_path / "m")


@pytest.fixture
def real_photos(shared):
    sets = ("crayfish-photos", "green-crab-photos")
    return [path for name in sets for path in sorted(shared(name).rglob("*.jpg"))[:3]]


def converted(name, folder):
    path = folder / "m.safetensors"
    subprocess.run([sys.executable, "-m", "decapod", "convert", name, "-o", path], check=True)
    return path


def upstream_classifier(name):
    """A function from a picture to its five likeliest names and their scores."""
    if not name.startswith("timm/"):
        from transformers import AutoImageProcessor, pipeline

        processor = AutoImageProcessor.from_pretrained(name, backend="pil")
        classify = pipeline("image-classification", name, image_processor=processor, device="cpu")
        return lambda picture: {top["label"]: top["score"] for top in classify(picture)}
    network = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    describe = timm.data.ImageNetInfo().index_to_description

    def classify(picture):
        scores, classes = network(timm_transform(network)(picture)[None])[0].softmax(0).topk(5)
        return dict(zip(map(describe, classes.tolist()), scores.tolist(), strict=True))

    return classify


def upright(path):
    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["timm/resnet50.a1_in1k", "microsoft/resnet-50", "google/vit-base-patch16-224"]
)
def test_pretrained_top_classes(name, real_photos, cli, tmp_path):
    model, classify, worst = converted(name, tmp_path), upstream_classifier(name), 0
    for path in real_photos:
        found = json.loads(cli("run", model, path).stdout)["classes"]
        ours, theirs = {top["name"]: top["score"] for top in found}, classify(upright(path))
        assert list(ours) == list(theirs)
        worst = max(worst, *(abs(ours[name] - theirs[name]) for name in ours))
    print(f"{len(real_photos)} photos; scores within {worst:.1e}")
    assert worst < 1e-4


@pytest.mark.slow
@torch.no_grad()
def test_pretrained_features_of_a_photo(real_photos, cli, tmp_path):
    from transformers import AutoImageProcessor, AutoModel

    name, photo = "facebook/dinov2-small", tmp_path / "a.png"
    upright(real_photos[0]).save(photo, compress_level=0)
    path = converted(name, tmp_path)
    assert "--tensors" in cli("run", path, photo, status=2).stderr
    cli("run", path, photo, "--tensors", tmp_path / "out")
    inputs = AutoImageProcessor.from_pretrained(name, backend="pil")(
        upright(photo), return_tensors="pt"
    )
    for index, theirs in enumerate(AutoModel.from_pretrained(name)(**inputs).values()):
        gap = np.abs(load_file(tmp_path / "out")[f"output{index}"] - theirs.numpy()).max()
        print(f"output {index} within {gap / theirs.abs().max():.1e}")
        assert gap <= 1e-4 * theirs.abs().max()
