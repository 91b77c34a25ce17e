"""One lowering rule for each ATen operator. Importing a module registers its rules."""

from decapod.convert.rules import (  # noqa: F401
    arithmetic,
    attention,
    edges,
    filters,
    functions,
    masks,
    norms,
    reductions,
    resampling,
    shapes,
)
from decapod.convert.rules.registry import RULES, Call

__all__ = ["RULES", "Call"]
