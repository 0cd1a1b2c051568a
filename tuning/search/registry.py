"""Every search method, by its name for `--sampler`."""

from tuning.search.cma import Cma
from tuning.search.method import Method
from tuning.search.mirrored import Mirrored
from tuning.search.optuna_methods import RandomSearch, Tpe
from tuning.search.spsa import Spsa

METHODS: dict[str, type[Method]] = {
    "mirrored": Mirrored,
    "spsa": Spsa,
    "tpe": Tpe,
    "cmaes": Cma,
    "random": RandomSearch,
}
