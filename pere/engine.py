"""The interview loop, for a batch of users on any device."""

from collections.abc import Callable, Iterator
from dataclasses import replace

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
        items, answers = (
            torch.cat([state.items, questions], 1),
            torch.cat([state.answers, answer(questions)], 1),
        )
        state = replace(state, items=items, answers=answers)
        state = replace(state, belief=method.update(state))
        yield state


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
