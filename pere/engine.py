"""The interview loop, for a batch of users on any device."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from pere.core.errors import PereError
from pere.methods.base import Method, State


def begin(method: Method, users: Tensor, seed: int) -> State:
    """The state of `users` [B] before any question."""
    items = users.new_zeros(len(users), 0)
    return State(users, seed, items, items.to(torch.int8), method.prior(len(users)))


def interview(method: Method, state: State, answer: Callable[[Tensor], Tensor]) -> Iterator[State]:
    """The state after each round. `answer` maps questions [B, m] to answer codes [B, m]."""
    for count in method.rounds():
        questions = method.choose(state, count)
        _check_questions(method, state, questions, count)
        state = absorb(method, state, questions, answer(questions))
        yield state


def absorb(method: Method, state: State, items: Tensor, answers: Tensor) -> State:
    """The state after one more round, with `answers` [B, m] about `items` [B, m]."""
    if items.shape[1] == 0:
        return state
    state = replace(
        state, items=torch.cat([state.items, items], 1), answers=torch.cat([state.answers, answers], 1)
    )
    return replace(state, belief=method.update(state))


def replay(method: Method, state: State, items: Tensor, answers: Tensor) -> State:
    """From a first state to the end of the last whole round in a transcript [B, T]."""
    for start, end in pairwise([0, *method.round_ends(items.shape[1])]):
        state = absorb(method, state, items[:, start:end], answers[:, start:end])
    return state


def _check_questions(method: Method, state: State, questions: Tensor, count: int) -> None:
    name, expected = type(method).__name__, [len(state.users), count]
    if list(questions.shape) != expected or questions.dtype != torch.long:
        raise PereError(
            f"{name}.choose must return item positions (torch.long) of shape [B, count] = {expected}, "
            f"not {questions.dtype} of shape {list(questions.shape)}"
        )
    asked = torch.cat([state.items, questions], 1).sort().values
    if (asked.diff() == 0).any() or asked.min() < 0 or asked.max() >= len(method.space):
        raise PereError(f"{name}.choose repeated a question or chose an item outside the catalogue")
