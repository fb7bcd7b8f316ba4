"""What `bayes` owes to its questions and to its ranker, its use of dislikes, and a live round's time."""

import statistics
import time
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from pere.engine import begin, interview
from pere.eval.judge import Judge
from pere.eval.real import Real
from pere.methods.base import Method, State, from_list
from pere.methods.bayes import Bayes
from pere.methods.ridge import PopularRidge
from pere.study import Study
from scripts.common import CPU, print_row, study


@dataclass
class BayesOnPopular(Bayes):
    def choose(self, state: State, count: int) -> Tensor:
        return from_list(torch.arange(self.budget), state, count)


def quality(subject: Study, method: Method) -> str:
    return f"{subject.evaluate(method).summary()['metrics']['ndcg@10']:.3f}"


def ablation(subject: Study, budget: int) -> list[str]:
    full = subject.fit(Bayes(), budget)
    halves = [
        full.bound(
            subject.catalogue, budget, full.learned | {"mix": torch.tensor([full.learned["mix"][0], blend])}
        )
        for blend in (1, 0)
    ]
    on_popular = BayesOnPopular().bound(subject.catalogue, budget, full.learned)
    return [
        quality(subject, method)
        for method in (subject.fit(PopularRidge(), budget), on_popular, *halves, full)
    ]


def round_milliseconds(subject: Study) -> float:
    """The median time to ask five questions of one user, update and rank."""
    method = subject.fit(Bayes(), 25)
    panel = subject.protocol.deal(subject.world, subject.test_users()[:40], 0)
    times = []
    for user in range(40):
        judge = Judge(panel[user : user + 1], CPU)
        started = time.perf_counter()
        for state in interview(method, begin(method, torch.arange(1), 0), judge.answer):
            method.scores(state).topk(10)
            times.append(time.perf_counter() - started)
            started = time.perf_counter()
    return 1000 * statistics.median(times)


def main() -> None:
    print_row(
        "25 questions",
        "popular, ridge",
        "popular, both",
        "own, classes",
        "own, factors",
        "own, both",
        "round ms",
    )
    for dataset in ("ml-1m", "gowalla"):
        subject = study(dataset, Real())
        print_row(dataset, *ablation(subject, 25), round_milliseconds(subject))

    likes_only, with_dislikes = study("ml-1m", Real(dislikes=False)), study("ml-1m", Real())
    likes_only.training = Study(
        likes_only.model,
        replace(likes_only.audience, histories=likes_only.audience.histories.maximum(0)),
        Real(),
    ).training
    likes_only.cache = None
    method = likes_only.fit(Bayes(), 25)
    print_row(
        "ML-1M's likes alone: dislikes as skips, as given",
        *(quality(one, method) for one in (likes_only, with_dislikes)),
    )


if __name__ == "__main__":
    main()
