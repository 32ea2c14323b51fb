"""TSDAE (Wang, Reimers and Gurevych 2021): adapt an encoder by rebuilding sentences from what is left of them."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import asdict
from itertools import batched
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import DenoisingAutoEncoderLoss
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from framellm.encoder.network import window_of
from framellm.encoder.settings import TsdaeSettings
from framellm.errors import FramellmError
from framellm.llm import hardware
from framellm.llm.hub import Pretrained
from framellm.llm.settings import SAVE_SECONDS
from framellm.progress import bar, log
from framellm.storage import atomic, digest, emptied, publish, resumable, write_text
from framellm.templates import render_page

_OUTPUTS = ("model.safetensors", "tokenizer.json", "tokenizer_config.json", "README.md", "config.json")
_MAX_WORDS = 64
_POOL = 20  # Batches that are sorted by length together.


def delete_words(text: str, share: float, rng: random.Random) -> str:
    """At least one word stays. sentence-transformers' own noise would need NLTK's data."""
    words = text.split()
    return " ".join(word for word in words if rng.random() >= share) or rng.choice(words)


def build_autoencoder(source: Pretrained) -> Any:
    """The loss module. Its `encoder` and `decoder` share their weights."""
    try:
        words = Transformer(
            source.location,
            model_kwargs={"dtype": torch.float32, "use_safetensors": True, **source.options},
            processor_kwargs={"split_special_tokens": True, **source.options},
            config_kwargs=source.options,
        )
        config = words.auto_model.config
        words.max_seq_length = window_of(words.tokenizer, config)
        encoder = SentenceTransformer(modules=[words, Pooling(config.hidden_size, "cls")], device="cpu")
        return DenoisingAutoEncoderLoss(encoder, tie_encoder_decoder=True).float().to(hardware.device())
    except (OSError, ValueError) as error:
        raise FramellmError(
            f"Cannot train {source.name}: {str(error).splitlines()[0]} "
            "TSDAE needs an encoder that can also decode, such as BERT or RoBERTa."
        ) from None


def train(
    texts: Sequence[str], source: Pretrained, settings: TsdaeSettings, folder: Path, overwrite: bool
) -> list[float]:
    """Write a plain Hugging Face encoder to `folder`, and return the loss of each step."""
    batches = _batches(texts, settings)
    job = {"encoder": asdict(source), "data": digest(batches), **asdict(settings)}
    with resumable(folder, job, _OUTPUTS, overwrite) as work:
        torch.manual_seed(settings.seed)
        autoencoder = build_autoencoder(source)
        losses = _fit(autoencoder, batches, settings, work / "checkpoint.pt")
        new = emptied(work / "model")
        autoencoder.encoder.transformers_model.save_pretrained(new)
        autoencoder.tokenizer_decoder.save_pretrained(new)
        card = render_page("tsdae.md", source=source, settings=settings, texts=len(texts), losses=losses)
        write_text(new / "README.md", card)
        publish(new, folder, "config.json")
    return losses


def _batches(texts: Sequence[str], settings: TsdaeSettings) -> list[list[str]]:
    """Long texts are split into runs of words, and each batch holds texts of about one length."""
    split = (text.split() for text in texts)
    runs = [" ".join(run) for words in split for run in batched(words, _MAX_WORDS)]
    if not runs:
        raise FramellmError("The input has no text to train on.")
    rng, size, batches = random.Random(settings.seed), settings.batch_size, []
    for _ in range(math.ceil(settings.epochs)):
        rng.shuffle(runs)
        for pool in batched(runs, _POOL * size):
            alike = [list(batch) for batch in batched(sorted(pool, key=len), size)]
            batches += rng.sample(alike, len(alike))
    return batches[: math.ceil(settings.epochs * math.ceil(len(runs) / size))]


def _fit(autoencoder: Any, batches: list[list[str]], settings: TsdaeSettings, checkpoint: Path) -> list[float]:
    """sentence-transformers' trainer saves the encoder alone, so it would resume with a fresh decoder."""
    optimizer = torch.optim.AdamW(autoencoder.parameters(), settings.learning_rate, weight_decay=0, fused=True)
    losses: list[float] = []
    if checkpoint.exists():
        weights, moments, losses = torch.load(checkpoint, map_location="cpu", weights_only=True)
        autoencoder.load_state_dict(weights)
        optimizer.load_state_dict(moments)
        log.info("Training goes on from step %d.", len(losses))
    autoencoder.train()
    device, saved_at = hardware.device(), time.monotonic()
    with bar("Training", "steps", total=len(batches), initial=len(losses)) as progress:
        for step in range(len(losses), len(batches)):
            # Each step has a seed of its own, so a resumed run needs no random state.
            rng = random.Random(f"{settings.seed}/{step}")
            torch.manual_seed(rng.getrandbits(63))
            noisy = [delete_words(text, settings.deletion, rng) for text in batches[step]]
            features = [_features(autoencoder.encoder, texts, device) for texts in (noisy, batches[step])]
            with torch.autocast(device.type, torch.bfloat16, enabled=hardware.training_precision() == "bfloat16"):
                loss = autoencoder(features, None)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(autoencoder.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
            if not math.isfinite(losses[-1]):
                raise FramellmError("Training diverged: the loss is not a number. Lower --learning-rate.")
            progress.set_postfix({"loss": f"{losses[-1]:.2f}"}, refresh=False)
            progress.update()
            if time.monotonic() - saved_at > SAVE_SECONDS:
                with atomic(checkpoint) as temporary:
                    torch.save((autoencoder.state_dict(), optimizer.state_dict(), losses), temporary)
                saved_at = time.monotonic()
    return losses


def _features(encoder: Any, texts: list[str], device: torch.device) -> dict[str, Any]:
    return {
        name: value.to(device) if torch.is_tensor(value) else value for name, value in encoder.preprocess(texts).items()
    }
