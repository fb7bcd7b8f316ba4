"""k-DPP sampling beside DPPy, and group lists through Python: python -m scripts.bench_dpp [DATASET or DIR]"""

import sys
import warnings
from functools import partial

import numpy as np
import torch
from dppy.finite_dpps import FiniteDPP

import pere
from pere.dpp.blends import BLENDS, Blend
from pere.dpp.kernels import unit_features
from pere.dpp.sampling import Dice
from scripts.common import measure_command, milliseconds, model_folder, print_row

K, SETS, MEMBERS = 10, 1000, 5


def synthetic(items: int) -> tuple[torch.Tensor, torch.Tensor]:
    random = np.random.default_rng(0)
    features = unit_features(torch.tensor(random.normal(size=(items, 64))))
    return features, torch.tensor(random.lognormal(size=(MEMBERS, items)))


def sample(name: str, features: torch.Tensor, quality: torch.Tensor, sets: int = SETS) -> None:
    Blend(name, features, quality, torch.ones(len(quality))).sample(K, Dice(0, torch.arange(sets)))


def dppy_milliseconds(features: torch.Tensor, quality: torch.Tensor) -> dict[str, float]:
    """For each of its exact samplers, with its decomposition already made."""
    factor = (features * quality[0, :, None].sqrt()).numpy().T
    with warnings.catch_warnings(action="ignore"):
        dpp = FiniteDPP("likelihood", L_gram_factor=factor)
        modes = ("GS", "GS_bis", "KuTa12")
        return {mode: milliseconds(partial(dpp.sample_exact_k_dpp, K, mode=mode), 30) for mode in modes}


def main(source: str = "gowalla") -> None:
    print_row(
        "synthetic items", "DPPy's best, ms a set", "k-DPP", "ratio", "one set alone", *BLENDS, "peak GB"
    )
    for items in (500, 3700, 40_000, 400_000):
        features, quality = synthetic(items)
        mode, theirs = min(dppy_milliseconds(features, quality).items(), key=lambda pair: pair[1])
        ours = milliseconds(partial(sample, "mixture", features, quality[:1]), 3) / SETS
        alone = milliseconds(partial(sample, "mixture", features, quality[:1], 1), 3)
        sets = SETS if items < 100_000 else 100
        blends = [milliseconds(partial(sample, name, features, quality, sets), 1) / sets for name in BLENDS]
        code = f"from scripts.bench_dpp import *; sample('eigenmixture', *synthetic({items}), 100)"
        print_row(
            items,
            f"{theirs:.3g} ({mode})",
            ours,
            theirs / ours,
            alone,
            *blends,
            measure_command("-c", code)[1],
        )

    model = pere.load(model_folder(source))

    def group_list(blend: str, sample: bool) -> None:
        members = [model.interview() for _ in range(MEMBERS)]
        for number, member in enumerate(members):
            items = model.items[number * 20 : (number + 1) * 20]
            member.tell(dict.fromkeys(items, "skip") | dict.fromkeys(items[:2], "like"))
        model.recommend_group(members, K, blend=blend, sample=sample)

    print_row(f"ms for a list for {MEMBERS} fresh interviews", *BLENDS)
    for drawn in (False, True):
        print_row(
            f"sample={drawn}", *(milliseconds(partial(group_list, blend, drawn), 20) for blend in BLENDS)
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
