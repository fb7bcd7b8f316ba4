"""Random numbers that are a function of their keys, whatever the batch, its order or the device."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

# Odd 64-bit multipliers (those of SplitMix64), as the signed integers that torch wraps around.
_GOLDEN, _FIRST, _SECOND = (
    value - 2**64 for value in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


def uniform(seed: int, purpose: str, users: Tensor, keys: Tensor) -> Tensor:
    """Float64 draws in (0, 1), one for each pair in the broadcast of `users` and `keys` (items or steps)."""
    stream = _scramble(torch.tensor(seed % 2**63, device="cpu")) ^ zlib.crc32(purpose.encode())
    bits = _scramble(_scramble(stream).item() + users.long()) ^ _scramble(keys.long())
    # Both halves are already well mixed, so one cheap round serves for the large broadcast tensor.
    bits *= _FIRST
    bits ^= bits >> 32
    bits *= _SECOND
    return (bits >> 12).double().add_(2.0**51 + 0.5).mul_(2.0**-52)


def normal(seed: int, purpose: str, users: Tensor, keys: Tensor) -> Tensor:
    """Standard normal draws, keyed like `uniform`."""
    return torch.special.ndtri(uniform(seed, purpose, users, keys))


def derive_seed(seed: int, repeat: int) -> int:
    """A seed for fresh draws. Repeat 0 keeps the seed, and no two (seed, repeat) pairs share a result."""
    return seed + (repeat << 32)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seeds torch's own generator for training a network, and restores the caller's afterwards."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def _scramble(bits: Tensor) -> Tensor:
    bits = (bits + 1) * _GOLDEN
    bits = (bits ^ _shift(bits, 30)) * _FIRST
    bits = (bits ^ _shift(bits, 27)) * _SECOND
    return bits ^ _shift(bits, 31)


def _shift(bits: Tensor, places: int) -> Tensor:
    """A right shift that fills with zeros; torch's own copies the sign."""
    return (bits >> places) & ((1 << (64 - places)) - 1)
