"""Run an encoder over targets."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, AutoTokenizer

from framellm.annotation import Span
from framellm.encoder.cache import Vector
from framellm.errors import FramellmError
from framellm.llm import hardware, kernels
from framellm.llm.hub import CUT_DOWNLOAD, Pretrained

_BATCH_TOKENS = 1024
_MAX_WINDOW = 512


class Network:
    def __init__(self, source: Pretrained) -> None:
        self._name = source.name
        model, self._tokenizer = load_encoder(source)
        self._model = model.to(hardware.device()).eval()
        kernels.speed_up_inference(self._model)
        sample = self._tokenizer("a", split_special_tokens=True)
        inner = [at for at, sequence in enumerate(sample.sequence_ids()) if sequence == 0]
        self._before, self._after = sample.input_ids[: inner[0]], sample.input_ids[inner[-1] + 1 :]
        self._window = window_of(self._tokenizer, model.config) - len(self._before) - len(self._after)

    def embed(self, wanted: Mapping[bytes, tuple[str, Span]], masked: bool) -> dict[bytes, Vector]:
        """The last layer at the first piece of each word, or at a mask in the word's place."""
        if masked and self._tokenizer.mask_token_id is None:
            raise FramellmError(f"{self._name} has no mask token, so it gives only plain vectors. Pass --alpha 1.")
        # The plain targets of one sentence make the same input, so one pass serves them all.
        inputs: dict[tuple[int, ...], dict[bytes, int]] = defaultdict(dict)
        texts = list(dict.fromkeys(text for text, _ in wanted.values()))
        encoded = self._tokenizer(
            texts, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True, verbose=False
        )
        pieces = dict(zip(texts, zip(encoded.input_ids, encoded.offset_mapping, strict=True), strict=True))
        for key, (text, word) in wanted.items():
            ids, position = self._input(*pieces[text], word, masked)
            inputs[ids][key] = position
        queue = sorted(inputs, key=len)
        vectors: dict[bytes, Vector] = {}
        while queue:
            batch = [queue.pop() for _ in range(min(len(queue), max(1, _BATCH_TOKENS // len(queue[-1]))))]
            states = self._states(batch)
            vectors |= {key: states[row, at].copy() for row, ids in enumerate(batch) for key, at in inputs[ids].items()}
        return vectors

    def _input(self, ids: list[int], offsets: list[Span], word: Span, masked: bool) -> tuple[tuple[int, ...], int]:
        """The ids of a window around the word, and the word's position in them."""
        inside = [at for at, (start, end) in enumerate(offsets) if start < word[1] and word[0] < end]
        if not inside:
            # The tokenizer drops some characters, such as zero-width ones.
            first = sum(end <= word[0] for _, end in offsets)
            ids, inside = [*ids[:first], self._tokenizer.unk_token_id or 0, *ids[first:]], [first]
        first = inside[0]
        if masked:
            ids = [*ids[:first], self._tokenizer.mask_token_id, *ids[inside[-1] + 1 :]]
        # Windows start at multiples of a quarter, so that the plain targets of a long text share them.
        stride = max(1, self._window // 4)
        start = max(0, min(round((first - self._window / 2) / stride) * stride, len(ids) - self._window))
        return (*self._before, *ids[start : start + self._window], *self._after), len(self._before) + first - start

    @torch.inference_mode()
    def _states(self, batch: list[tuple[int, ...]]) -> Any:
        width, pad = len(batch[0]), self._tokenizer.pad_token_id or 0
        ids = torch.tensor([[*row, *[pad] * (width - len(row))] for row in batch], device=hardware.device())
        mask = torch.arange(width) < torch.tensor([len(row) for row in batch])[:, None]
        return self._model(input_ids=ids, attention_mask=mask.long().to(ids.device)).last_hidden_state.cpu().numpy()


def load_encoder(source: Pretrained, **options: Any) -> tuple[Any, Any]:
    """The model in float32, and its tokenizer."""
    try:
        tokenizer = AutoTokenizer.from_pretrained(source.location, **source.options)
        model = AutoModel.from_pretrained(
            source.location, dtype=torch.float32, use_safetensors=True, **source.options, **options
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise FramellmError(
            f"Cannot load {source.name}: {error} It needs safetensors weights. {CUT_DOWNLOAD}"
        ) from None
    return model.get_encoder() if model.config.is_encoder_decoder else model, tokenizer


def window_of(tokenizer: Any, config: Any) -> int:
    """The most tokens in one pass. RoBERTa's position table has two rows that are never used."""
    positions = getattr(config, "max_position_embeddings", _MAX_WINDOW) - 2 * ("roberta" in config.model_type)
    return min(tokenizer.model_max_length, positions, _MAX_WINDOW)
