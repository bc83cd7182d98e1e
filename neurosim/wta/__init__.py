"""Winner-take-all rules, and the competitions that are held under them."""

from neurosim.wta.alone import ConvergenceWarning, Result, settle
from neurosim.wta.competition import Competition
from neurosim.wta.decay import Decay, decay
from neurosim.wta.direct_max import DirectMax, direct_max
from neurosim.wta.independence import check_batchable
from neurosim.wta.leaky import Leaky
from neurosim.wta.random import Random
from neurosim.wta.rule import Rule
from neurosim.wta.trials import BatchResult, settle_batch

RULES: dict[str, type[Rule]] = {rule.name: rule for rule in (Decay, DirectMax, Leaky, Random)}
"""The shipped rules, by the names that a model's `wta` takes."""

__all__ = [
    "RULES",
    "BatchResult",
    "Competition",
    "ConvergenceWarning",
    "Decay",
    "DirectMax",
    "Leaky",
    "Random",
    "Result",
    "Rule",
    "check_batchable",
    "decay",
    "direct_max",
    "settle",
    "settle_batch",
]
