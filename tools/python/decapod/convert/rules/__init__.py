"""One lowering rule for each ATen operator. Importing a module registers its rules."""

from decapod.convert.rules import arithmetic, filters, shapes
from decapod.convert.rules.registry import RULES, Call

__all__ = ["RULES", "Call", "arithmetic", "filters", "shapes"]
