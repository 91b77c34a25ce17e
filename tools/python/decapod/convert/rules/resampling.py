"""Pools and resizes."""

from typing import Any

from decapod.convert.errors import UnsupportedError
from decapod.convert.rules.filters import image_step, pair
from decapod.convert.rules.reductions import reduce
from decapod.convert.rules.registry import Call, rule
from decapod.convert.rules.shapes import each_image, on_one_row
from decapod.convert.views import View

MAX_KERNEL = 64
RESIZE_MODES = {
    "upsample_nearest2d": "nearest",
    "_upsample_nearest_exact2d": "nearest_exact",
    "upsample_bilinear2d": "bilinear",
    "upsample_bicubic2d": "bicubic",
}


def _to_stated_size(call: Call, op: str, x: View, mode: str) -> View:
    result = image_step(call, op, [x], mode=mode)
    result.node.layout = {"shape": list(result.node.shape)}
    return result


@each_image
def _adaptive(call: Call, x: View, mode: str) -> View:
    if call.dims[-2:] == (1, 1):
        return reduce(call.graph, x, [-2, -1], mode)
    return _to_stated_size(call, "adaptive_pool", x, mode)


@rule("adaptive_avg_pool2d", "_adaptive_avg_pool2d")
def adaptive_average(call: Call, x: View, _size: list[int]) -> View:
    return _adaptive(call, x, "mean")


@rule("adaptive_max_pool2d")
def adaptive_max(call: Call, x: View, _size: list[int]) -> list[Any]:
    return [_adaptive(call, x, "max"), UnsupportedError("its indices")]


@each_image
def _pool(
    call: Call,
    x: View,
    mode: str,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    ceil: bool,
) -> View:
    kernel, stride, near = pair(kernel), pair(stride or kernel), pair(padding)
    spans = tuple(k * n for k, n in zip(kernel, call.dims[-2:], strict=True))
    even_shares = spans == x.dims[-2:] and not any(near) and max(dilation) == 1
    if even_shares and (
        call.dims[-2:] == (1, 1) or (stride == kernel and max(kernel) > MAX_KERNEL)
    ):
        return _adaptive(call, x, "max" if mode == "max" else "mean")
    if max(*kernel, *stride) > MAX_KERNEL:
        raise UnsupportedError(f"a window or stride of more than {MAX_KERNEL}")
    far = [side + ceil * (step - 1) for side, step in zip(near, stride, strict=True)]
    window = {"kernel": kernel, "stride": stride, "dilation": pair(dilation), "pad": near + far}
    return image_step(call, "pool", [x], mode=mode, **window)


@rule("max_pool2d", "max_pool2d_with_indices")
def max_pool(call: Call, x: View, *window: Any) -> Any:
    values = _pool(call, x, "max", *window)
    return [values, UnsupportedError("its indices")] if "indices" in call.name else values


@rule("max_pool1d")
def max_pool1d(
    call: Call,
    x: View,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    ceil: bool,
) -> View:
    window = ([1, *kernel], [1, *(stride or kernel)], [0, *padding], [1, *dilation], ceil)
    return on_one_row(_pool, call, x, "max", *window)


@rule("avg_pool2d")
def average_pool(
    call: Call,
    x: View,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    ceil: bool,
    counts_padding: bool,
    divisor: int | None,
) -> View:
    if divisor:
        raise UnsupportedError("a divisor of its own")
    mode = "padded_mean" if counts_padding else "mean"
    return _pool(call, x, mode, kernel, stride, padding, [1], ceil)


@rule(*RESIZE_MODES)
@each_image
def resize(call: Call, x: View, size: list[int] | None, *rest: Any) -> View:
    mode = RESIZE_MODES[call.name]
    if "nearest" not in mode:
        mode, rest = mode + "_corners" * rest[0], rest[1:]
    factors = list(rest[0] if size is None else rest)
    if not all(factors):
        return _to_stated_size(call, "resize", x, mode)
    # PyTorch's bilinear resize copies an axis whose size stays, whatever the factor.
    for axis in (-2, -1):
        if mode == "bilinear" and call.dims[axis] == x.dims[axis]:
            factors[axis] = 1
    return image_step(call, "resize", [x], mode=mode, scalars=factors)
