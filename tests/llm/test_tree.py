import math
from collections import Counter

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from framellm.llm.base import find_base
from framellm.llm.batches import divide, shuffled_steps
from framellm.llm.exchange import Request
from framellm.llm.local import LocalModel
from framellm.llm.tree import IGNORE, Encoded, grow, token_losses
from tiny import make_model

SEQUENCES = st.lists(st.lists(st.integers(4, 6), min_size=2, max_size=50), min_size=1, max_size=8)


@pytest.fixture(scope="module", params=["llama", "mistral"])
def models(request, tmp_path_factory):
    window = {"sliding_window": 20} if request.param == "mistral" else {}
    folder = make_model(tmp_path_factory.mktemp("model"), request.param, **window)
    return find_base(folder).load("float32")[0], AutoModelForCausalLM.from_pretrained(folder)


def stock_loss(model, ids, skip=1):
    logits = model(torch.tensor([ids])).logits[0]
    return torch.nn.functional.cross_entropy(logits[skip - 1 : -1], torch.tensor(ids[skip:]), reduction="sum")


@pytest.mark.parametrize("multiple", [1, 64])
@settings(max_examples=25)
@given(SEQUENCES)
@example([[4] * 70 + [5] * 30, [4] * 70 + [6] * 9, [4] * 33, [4] * 33, [5, 4]])
@torch.no_grad()
def test_each_row_has_the_loss_that_it_has_alone(models, multiple, sequences):
    tree = grow([Encoded(ids, [0.0] + [1.0] * (len(ids) - 1)) for ids in sequences], multiple)
    losses = torch.zeros(len(sequences)).index_add(0, tree["owners"], token_losses(models[0], tree))
    torch.testing.assert_close(losses, torch.stack([stock_loss(models[1], s) for s in sequences]), rtol=1e-4, atol=1e-3)
    prefixes = {tuple(ids[:end]) for ids in sequences for end in range(1, len(ids))}
    assert tree["input_ids"].numel() == math.ceil(len(prefixes) / multiple) * multiple
    assert len(tree["sources"]) % multiple == 0
    assert (tree["shift_labels"] != IGNORE).sum() == tree["weights"].sum() == sum(len(ids) - 1 for ids in sequences)


@given(SEQUENCES, st.integers(1, 12), st.integers(1, 5))
def test_an_epoch_has_every_row_once_and_a_step_weighs_its_rows_alike(sequences, size, parts):
    rows = [Encoded([4] * 22 + ids, [0.0] * (21 + len(ids)) + [at + 1.0]) for at, ids in enumerate(sequences)]
    steps = shuffled_steps(rows, size, 0)
    for _ in range(2):
        epoch = [next(steps) for _ in range(0, len(rows), size)]
        assert sorted(row.weights[-1] for step in epoch for row in step) == [row.weights[-1] for row in rows]
        for step in epoch:
            times = Counter(row.weights[-1] for batch in divide(step, parts) for row in batch)
            assert all(divide(step, parts)) and len(times) == len(step) and len(set(times.values())) == 1


@torch.no_grad()
def test_the_likeliest_option_and_the_loss_on_text(llama):
    model, stock = LocalModel(llama), AutoModelForCausalLM.from_pretrained(llama)
    tokenizer, options = model._prompter.tokenizer, ("frame", "role", "word")
    requests = [Request(f"Pick {number}", options=options) for number in range(13)]
    for request, reply in zip(requests, model.generate(requests), strict=True):
        prompt = model._prompter.prompt(request.prompt)
        rows = ([*prompt, *tokenizer(option, add_special_tokens=False).input_ids, 1] for option in options)
        chances = torch.stack([-stock_loss(stock, row, len(prompt)) for row in rows]).softmax(0)
        assert (reply.text, reply.chance) == (options[chances.argmax()], pytest.approx(chances.max().item(), abs=1e-3))
    ids = torch.tensor([tokenizer("The sea is calm.").input_ids])
    assert model.text_loss(["The sea is calm."]) == pytest.approx(stock(ids, labels=ids).loss.item(), rel=1e-4)
