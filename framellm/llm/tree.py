"""Many token sequences as one prefix tree, so that nothing is padded and a shared beginning is computed once."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

IGNORE = -100
_BLOCK = 32


@dataclass(frozen=True, slots=True)
class Encoded:
    """A token counts in the loss by its weight. The first cannot, since nothing predicts it."""

    ids: list[int]
    weights: list[float]


def grow(rows: Sequence[Encoded], multiple: int = 1) -> dict[str, Tensor]:
    """The tree's nodes in depth-first order, and for each weighted token its row and the node that predicts it.

    Both counts are filled up to a `multiple`, with nodes that no row sees and tokens that count for nothing.
    """
    tokens: list[int] = []
    depths: list[int] = []
    ends: list[int] = []
    keys: list[list[int]] = []
    targets: list[tuple[int, int, int]] = []
    weights: list[float] = []
    path: list[int] = []

    def branch(shared: int, more: list[int]) -> None:
        del path[shared:]
        for token in more:
            if not len(tokens) % _BLOCK:
                # A block's nodes can descend only from one another, and from what its first one descends from.
                keys.append([*path, *range(len(tokens), len(tokens) + _BLOCK)])
            depths.append(len(path))
            path.append(len(tokens))
            tokens.append(token)
            ends.append(0)
        for node in path:
            ends[node] = len(tokens)

    for number, row in sorted(enumerate(rows), key=lambda pair: pair[1].ids):
        wanted = [at for at, weight in enumerate(row.weights) if weight]
        read = row.ids[: max(wanted, default=1)]
        shared = len(os.path.commonprefix([read, [tokens[node] for node in path]]))
        branch(shared, read[shared:])
        targets += ((number, path[at - 1], row.ids[at]) for at in wanted)
        weights += (row.weights[at] for at in wanted)
    branch(0, [0] * (-len(tokens) % multiple))
    targets += [(0, 0, IGNORE)] * (-len(targets) % multiple)
    weights += [0.0] * (-len(weights) % multiple)
    width = max(map(len, keys))
    owners, sources, labels = torch.tensor(targets, dtype=torch.long).view(-1, 3).T.contiguous()
    return {
        "input_ids": torch.tensor([tokens]),
        "position_ids": torch.tensor([depths]),
        "ends": torch.tensor(ends),
        "keys": torch.tensor([block + [len(tokens)] * (width - len(block)) for block in keys]),
        "owners": owners,
        "sources": sources,
        "shift_labels": labels,
        "weights": torch.tensor(weights),
    }


def token_losses(model: Any, tree: dict[str, Tensor]) -> Tensor:
    """The weighted loss of each weighted token. `model` must use the attention of `framellm.llm.attention`."""
    logits = model(
        input_ids=tree["input_ids"],
        position_ids=tree["position_ids"],
        logits_to_keep=tree["sources"],
        use_cache=False,
        layout=_Ancestry(tree["keys"], tree["ends"], tree["position_ids"][0]),
    ).logits[0]
    return torch.nn.functional.cross_entropy(logits.float(), tree["shift_labels"], reduction="none") * tree["weights"]


class _Ancestry:
    """Each node attends to those above it, a block of nodes at a time. Blocks of like depth share one call."""

    def __init__(self, keys: Tensor, ends: Tensor, depths: Tensor) -> None:
        self._ends, self._depths, self._blocks = ends, depths, len(keys)
        widths = (keys < len(ends)).sum(1)
        classes = (widths / _BLOCK).log2().ceil().clamp(min=1)
        members = [(classes == size).nonzero()[:, 0] for size in classes.unique()]
        self._classes = [(blocks, keys[blocks, : int(widths[blocks].max())]) for blocks in members]
        self._order = torch.cat(members)
        self._chosen = torch.cat([own.flatten() for _, own in self._classes]).clamp(max=len(ends) - 1)
        self._masks: dict[int | None, list[Tensor]] = {}

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int | None) -> Tensor:
        groups, tokens, size = key.shape
        share, padded = len(query) // groups, self._blocks * _BLOCK
        if window not in self._masks:
            self._masks[window] = [self._visible(*own, window).repeat_interleave(share, dim=2) for own in self._classes]
        # The heads that share a key are folded into the query axis, so that no key is repeated.
        queries = torch.nn.functional.pad(query.transpose(0, 1), (0, 0, 0, 0, 0, padded - tokens))
        queries = queries.reshape(-1, _BLOCK, groups, share, size).transpose(1, 2).index_select(0, self._order)
        keys, values = (
            part.transpose(0, 1).index_select(0, self._chosen).split([own.numel() for _, own in self._classes])
            for part in (key, value)
        )
        mixed = []
        split = queries.flatten(2, 3).split([len(blocks) for blocks, _ in self._classes])
        for asked, *seen, mask in zip(split, keys, values, self._masks[window], strict=True):
            seen = [part.view(len(asked), -1, groups, size).transpose(1, 2) for part in seen]
            mixed.append(torch.nn.functional.scaled_dot_product_attention(asked, seen[0], seen[1], mask, scale=scale))
        joined = torch.cat(mixed).unflatten(2, (_BLOCK, share)).transpose(1, 2).index_select(0, self._order.argsort())
        return joined.reshape(padded, -1, size)[:tokens]

    def _visible(self, blocks: Tensor, keys: Tensor, window: int | None) -> Tensor:
        last = len(self._ends) - 1
        nodes = (blocks[:, None] * _BLOCK + torch.arange(_BLOCK, device=keys.device)).clamp(max=last)[:, None, :, None]
        keys = keys[:, None, None]
        near = self._depths[nodes] - self._depths[keys.clamp(max=last)] < (window or torch.inf)
        return (keys <= nodes) & (nodes < self._ends[keys.clamp(max=last)]) & near
