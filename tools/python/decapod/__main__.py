"""The command line: `python -m decapod convert` and `python -m decapod train`."""

import argparse
import os
import sys
from pathlib import Path


def _convert(options: argparse.Namespace) -> None:
    from decapod.convert.checkpoint import convert

    settings = {"fp16": options.fp16, "note": options.note, "pad_to": options.pad_to}
    error = convert(options.checkpoint, options.output, options.size, **settings)
    print(f"wrote {options.output}: within {error:.1e} of PyTorch", file=sys.stderr)


def _train(options: argparse.Namespace) -> None:
    import yaml

    from decapod.library import open_library
    from decapod.training.crayfish import train

    open_library()  # what the last step needs is checked before the hours of training
    if options.output and not options.output.parent.is_dir():
        raise FileNotFoundError(f"{options.output}: there is no folder {options.output.parent}")
    data = options.data / "data.yaml" if options.data.is_dir() else options.data
    if not data.is_file():
        raise FileNotFoundError(f"{data}: no such file; DATA is a YOLO data set or its data.yaml")
    settings = {key: yaml.safe_load(value) for key, value in options.set}
    given = {"epochs": options.epochs, "imgsz": options.size, "batch": options.batch}
    settings |= {key: value for key, value in given.items() if value is not None}
    best, scores = train(
        data, options.folder, options.scale, options.quick, options.threads, settings
    )

    from decapod.convert.checkpoint import convert

    output = options.output or best.parent.parent / "crayfish.safetensors"
    convert(best, output)
    print(f"checkpoint  {best}\nmodel       {output}")
    print(f"validation  mask AP50 {scores['metrics/mAP50(M)']:.3f}", end="")
    print(f", mask AP50-95 {scores['metrics/mAP50-95(M)']:.3f}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m decapod")
    verbs = parser.add_subparsers(required=True)

    convert = verbs.add_parser("convert", help="turn a PyTorch checkpoint into a model file")
    convert.set_defaults(run=_convert)
    convert.add_argument(
        "checkpoint",
        type=Path,
        help="a .pt file, whose loading runs its code; or a timm or transformers model's folder, "
        "or its OWNER/NAME on the Hugging Face hub",
    )
    convert.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.safetensors")
    convert.add_argument(
        "--size", type=int, nargs=2, metavar=("H", "W"), help="input size (default: as trained)"
    )
    convert.add_argument(
        "--pad-to",
        choices=["size", "step"],
        help="pad photos to the whole size, or only to a multiple of the network's stride",
    )
    convert.add_argument("--fp16", action="store_true", help="halve the file; sums stay fp32")
    convert.add_argument("--note", default="", help="free text for `decapod info` to show")

    train = verbs.add_parser("train", help="train a network on labelled photos, then convert it")
    train.set_defaults(run=_train)
    train.add_argument("network", choices=["crayfish"])
    train.add_argument("data", type=Path, help="a YOLO segmentation data set, or its data.yaml")
    train.add_argument("-o", "--output", type=Path, metavar="MODEL.safetensors")
    train.add_argument(
        "--folder", type=Path, default=Path("runs/crayfish"), help="for checkpoints and logs"
    )
    train.add_argument("--scale", choices=["paper", "small"], default="paper")
    train.add_argument("--quick", action="store_true", help="20 epochs at 320 px, to suit a CPU")
    train.add_argument("--epochs", type=int)
    train.add_argument("--size", type=int, help="side of the network's input, a multiple of 32")
    train.add_argument("--batch", type=int)
    train.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    train.add_argument(
        "--set",
        nargs=2,
        action="append",
        default=[],
        metavar=("KEY", "VALUE"),
        help="any Ultralytics training setting",
    )
    return parser


def main() -> int:
    options = _parser().parse_args()
    # Ultralytics would otherwise send usage reports and install packages by itself.
    os.environ.setdefault("YOLO_OFFLINE", "true")
    os.environ.setdefault("YOLO_AUTOINSTALL", "false")
    try:
        options.run(options)
    except ModuleNotFoundError as error:
        print(f"decapod: {error}; install the package's extras train and hub", file=sys.stderr)
        return 2
    except (OSError, ValueError) as error:
        print(f"decapod: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
