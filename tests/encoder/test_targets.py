import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from framellm.encoder.network import Network
from framellm.encoder.targets import TargetEncoder
from framellm.llm.hub import find_model
from framellm.storage import cache_folder
from tiny import make_encoder


def encoder_of(folder):
    return TargetEncoder(find_model(folder, ""))


def test_vectors_are_the_last_layer_at_the_first_piece_or_the_mask(embedder):
    tokenizer, model = AutoTokenizer.from_pretrained(embedder), AutoModel.from_pretrained(embedder)
    words = [("Bo,zqx it", (3, 6)), ("A much longer sentence, for the padding", (0, 1))]
    for masked, text in ((False, "Bo,zqx it"), (True, f"Bo,{tokenizer.mask_token} it")):
        inputs = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            wanted = model(inputs.input_ids).last_hidden_state[0, inputs.char_to_token(3)]
        np.testing.assert_allclose(encoder_of(embedder).embed(words, masked)[0], wanted, atol=1e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
@pytest.mark.parametrize("masked", [False, True])
def test_a_long_text_is_windowed_around_the_target(tmp_path, kind, masked):
    encoder = encoder_of(make_encoder(tmp_path, kind))
    texts = [f"{far} {'z ' * 200}{near},x,{'z ' * 200}" for far, near in ("ab", "qb", "aq")]
    base, far, near = encoder.embed([(text, (404, 405)) for text in texts], masked)
    np.testing.assert_allclose(base, far, atol=1e-5)
    assert np.abs(base - near).max() > 1e-3
    assert encoder.embed([(texts[0], (0, 1)), (texts[0], (804, 805))], masked).shape == (2, 16)


def test_one_pass_serves_a_sentence_and_the_cache_serves_the_next_run(embedder, tmp_path, monkeypatch):
    passes, states = [], Network._states
    monkeypatch.setattr(Network, "_states", lambda self, batch: passes.extend(batch) or states(self, batch))
    words = [("Bo lent it", (0, 2)), ("Bo lent it", (3, 7))]
    first = encoder_of(embedder).embed(words)
    assert (encoder_of(embedder).embed(words[::-1]) == first[::-1]).all()
    assert len(passes) == 1
    assert (encoder_of(make_encoder(tmp_path, positions=80)).embed(words) != first).any()


@pytest.mark.parametrize("damaged", ["the header", "a vector"])
def test_a_damaged_cache_gives_the_same_vectors(embedder, damaged):
    encoder, words = encoder_of(embedder), [("Bo lent it", (0, 2))]
    first = encoder.embed(words)
    (path,) = cache_folder().glob("*.sqlite")
    part = b"SQLite" if damaged == "the header" else first.tobytes()
    path.write_bytes(path.read_bytes().replace(part, bytes(len(part))))
    assert (encoder.embed(words) == first).all()
