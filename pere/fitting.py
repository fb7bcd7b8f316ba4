"""Fitting a method, with its `auto` settings chosen on validation users."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, product
from typing import Any

import torch
from tqdm.auto import tqdm

from pere.engine import begin, interview
from pere.eval.judge import Judge
from pere.eval.protocol import Panel
from pere.methods.base import Catalogue, Method, State, Tensors
from pere.methods.training_users import TrainingUsers


def fit_method(
    method: Method, catalogue: Catalogue, budget: int, training: TrainingUsers
) -> tuple[dict[str, Any], Tensors]:
    """The values of the `auto` settings with the best validation NDCG@10, and what was learned with them."""
    candidates = list(_candidates(method.bound(catalogue, budget, {}), training))
    best: tuple[float, dict[str, Any], Tensors] | None = None
    fitted_for, learned = None, {}
    for settings in tqdm(candidates, f"Fitting {type(method).__name__}", disable=None, leave=False):
        read_by_fit = {name: value for name, value in settings.items() if name not in method.after_fit}
        if read_by_fit != fitted_for:
            fitted_for, learned = read_by_fit, method.bound(catalogue, budget, {}, **settings).fit(training)
        candidate = method.bound(catalogue, budget, learned, **settings)
        score = validation_score(candidate, training) if len(candidates) > 1 else 0
        if best is None or score > best[0]:
            best = score, settings, learned
    assert best is not None
    return best[1], best[2]


def validation_score(method: Method, training: TrainingUsers) -> float:
    """NDCG@10 at the end of the validation users' interviews."""
    if training.validation is None:
        return 0
    judge, states = validation_interviews(method, training)
    return ndcg_at_ten(method, deque(states, maxlen=1)[0], judge)


def validation_interviews(
    method: Method, training: TrainingUsers, items: int | None = None
) -> tuple[Judge, Iterator[State]]:
    """The validation users' judge, of only the first `items`, and their states from the start on."""
    assert training.validation is not None
    keys, panel = training.validation
    answers, targets, excluded = (part[:, :items] for part in (panel.answers, panel.targets, panel.excluded))
    judge = Judge(Panel(answers, targets, excluded, panel.asked_leave), method.device)
    first = begin(method, torch.as_tensor(keys, device=method.device), training.seed)
    return judge, chain([first], interview(method, first, judge.answer))


def ndcg_at_ten(method: Method, state: State, judge: Judge) -> float:
    return judge.metrics(recommend(method, state, judge, 10), state.items, [10])["ndcg@10"].nanmean().item()


def recommend(method: Method, state: State, judge: Judge, length: int) -> torch.Tensor:
    return judge.top(lambda piece: method.scores(state[piece]), state.items, length)


def _candidates(method: Method, training: TrainingUsers) -> Iterator[dict[str, Any]]:
    """Every combination, ordered so that those which share a fit follow each other."""
    choices = method.choices(training)
    names = [name for name, values in choices.items() if values and getattr(method, name) == "auto"]
    names.sort(key=lambda name: name in method.after_fit)
    for values in product(*(choices[name] for name in names)):
        yield dict(zip(names, values, strict=True))
