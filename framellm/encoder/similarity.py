"""Vectors of whole texts, and cosines between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framellm.errors import FramellmError
from framellm.progress import bar

_BATCH = 16


class TextSimilarity:
    """Each distinct text is embedded once."""

    def __init__(self, name: str) -> None:
        from sentence_transformers import SentenceTransformer

        from framellm.llm import hardware, kernels

        try:
            self._model = SentenceTransformer(
                name, device=hardware.device().type, model_kwargs={"use_safetensors": True, "dtype": "float32"}
            )
        except OSError, ValueError:
            raise FramellmError(
                f"Cannot load {name}, which embeds whole texts. Check the spelling and the connection."
            ) from None
        kernels.speed_up_inference(self._model)
        self._vectors: dict[str, Any] = {}

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A blank text is like nothing."""
        self._learn({text for pair in pairs for text in pair}, "Comparing answers")
        return [float(self._vectors[a] @ self._vectors[b]) if a.strip() and b.strip() else 0.0 for a, b in pairs]

    def embed(self, texts: Sequence[str], label: str) -> NDArray[np.float32]:
        """Rows of length 1."""
        self._learn(set(texts), label)
        return np.array([self._vectors[text] for text in texts])

    def _learn(self, wanted: set[str], label: str) -> None:
        new = sorted(wanted - self._vectors.keys(), key=lambda text: (len(text), text))
        with bar(label, "characters", total=sum(map(len, new)), unit_scale=True) as progress:
            for start in range(0, len(new), _BATCH):
                texts = new[start : start + _BATCH]
                vectors = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
                self._vectors.update(zip(texts, vectors, strict=True))
                progress.update(sum(map(len, texts)))
