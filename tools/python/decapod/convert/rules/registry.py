"""The table of rules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from decapod.convert.graph import Graph
from decapod.convert.views import Dims


@dataclass
class Call:
    """One use of an operator. A rule gets this, then all the operator's arguments in order."""

    graph: Graph
    name: str
    dims: Dims  # of the result, or of the first of several


Rule = Callable[..., Any]
RULES: dict[str, Rule] = {}


def rule(*names: str) -> Callable[[Rule], Rule]:
    """Registers a rule for these operators, with all their overloads and in-place forms."""

    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register
