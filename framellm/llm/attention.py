"""Attention over many replies at once, with no padding in the other layers and one copy of their shared prefix.

The model sees one flat sequence. Each of its tokens belongs to a slot, which holds the keys and values of one reply.
transformers' own cache is copied whole at every step and holds the prefix once a reply, which on a CPU costs several
times as much as the rest of the model.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

NAME = "framellm_flat"
_GROWTH = 64


class SlotCache:
    def __init__(self, slots: int, device: torch.device, prefix: SlotCache | None = None) -> None:
        """`prefix` is a cache of one slot, whose tokens come before those of every slot here."""
        self._slots, self._device, self._prefix = slots, device, prefix
        self._offset: int = prefix._length if prefix else 0
        self._length: int = 0
        self._layers: dict[int, Tensor] = {}

    def step(self, runs: Sequence[tuple[int, int, int]]) -> Tensor:
        """Announce the next tokens, as (slot, tokens that it holds, new tokens). Returns their positions."""
        places = [(slot, new, held + new) for slot, held, count in runs for new in range(count)]
        self._slot, self._column, self._index = torch.tensor(places, device=self._device).T
        self._used = max(slot for slot, _, _ in runs) + 1
        self._width = max(count for _, _, count in runs)
        self._length = max(held + count for _, held, count in runs)
        self._masks: dict[int | None, Tensor] = {}
        return self._index + self._offset

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int | None) -> Tensor:
        """Takes (heads, tokens, size) and gives (tokens, heads, size)."""
        groups, tokens, size = key.shape
        keys, values = self._store(layer, key, value)
        # The heads that share a key are folded into the query axis, so that no key is repeated.
        queries = (query * scale).view(groups, -1, tokens, size).permute(2, 0, 1, 3)
        scores = self._by_slot(queries, keys.mT)
        if self._prefix:
            shared_keys, shared_values = self._prefix._layers[layer][:, 0, :, : self._offset]
            scores = torch.cat([torch.einsum("tghs,gks->tghk", queries, shared_keys), scores], dim=-1)
        weights = scores.masked_fill_(self._mask(window), -torch.inf).softmax(-1, dtype=torch.float32).to(query.dtype)
        mixed = self._by_slot(weights[..., self._offset :], values)
        if self._prefix:
            mixed += torch.einsum("tghk,gks->tghs", weights[..., : self._offset], shared_values)
        return mixed.flatten(1, 2)

    def _by_slot(self, rows: Tensor, matrices: Tensor) -> Tensor:
        """Each token's rows times its own slot's matrices. Only this product is padded to the widest slot."""
        _, groups, share, size = rows.shape
        padded = rows.new_zeros(self._used, groups, self._width, share, size)
        padded[self._slot, :, self._column] = rows
        return (padded.flatten(2, 3) @ matrices).unflatten(2, (self._width, share))[self._slot, :, self._column]

    def _store(self, layer: int, key: Tensor, value: Tensor) -> Tensor:
        """Keys and values lie as (2, slot, group, token, size)."""
        store = self._layers.get(layer)
        if store is None or store.shape[3] < self._length:
            grown = key.new_zeros(2, self._slots, len(key), self._length + _GROWTH, key.shape[-1])
            if store is not None:
                grown[:, :, :, : store.shape[3]] = store
            store = self._layers[layer] = grown
        store[0][self._slot, :, self._index] = key.transpose(0, 1)
        store[1][self._slot, :, self._index] = value.transpose(0, 1)
        return store[:, : self._used, :, : self._length]

    def _mask(self, window: int | None) -> Tensor:
        """True where a query may not look. That covers what an earlier reply left in the slot."""
        if window not in self._masks:
            distance = self._index[:, None, None, None] - torch.arange(-self._offset, self._length, device=self._device)
            self._masks[window] = (distance < 0) | (distance >= (window or torch.inf))
        return self._masks[window]


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, *, layout: Any, scaling: float, **rest: Any
) -> tuple[Tensor, None]:
    """`layout` knows which tokens of the flat sequence see which: a `SlotCache`, or the ancestry of a prefix tree."""
    return layout.attend(module.layer_idx, query[0], key[0], value[0], scaling, rest.get("sliding_window"))[None], None


AttentionInterface.register(NAME, _attention)
