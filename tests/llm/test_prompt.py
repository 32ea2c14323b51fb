import datetime

import pytest

from framellm.llm.batches import encode, padded
from framellm.llm.exchange import Example
from framellm.llm.prompt import Prompter
from framellm.llm.settings import TrainingSettings
from framellm.llm.tree import IGNORE, grow
from tiny import make_tokenizer

FORMATS = ["chat", TrainingSettings().prompt_format]


@pytest.fixture(scope="module")
def tokenizer():
    return make_tokenizer()


@pytest.mark.parametrize("prompt_format", FORMATS)
def test_one_start_token_and_inference_is_a_prefix_of_training(tokenizer, prompt_format):
    prompter = Prompter(tokenizer, prompt_format)
    prompt = prompter.prompt("Why {input}?")
    ids, weights = prompter.example(Example("Why {input}?", "\nBecause."))
    assert ids[0] == tokenizer.bos_token_id and ids.count(ids[0]) == 1
    assert ids[: len(prompt)] == prompt
    assert tokenizer.decode([token for token, weight in zip(ids, weights, strict=True) if weight]) == "\nBecause.</s>"


def test_the_same_ids_on_any_day(tokenizer, monkeypatch):
    class Later(datetime.datetime):
        @classmethod
        def now(cls, tz=None):
            return cls(2040, 5, 6)

    today = Prompter(tokenizer, "chat").prompt("Hi")
    monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", Later)
    assert "2040" in tokenizer.apply_chat_template([{"role": "user", "content": "Hi"}], tokenize=False)
    assert Prompter(tokenizer, "chat").prompt("Hi") == today


@pytest.mark.parametrize("prompt_format", FORMATS)
def test_control_tokens_in_text_stay_text(tokenizer, prompt_format):
    prompter = Prompter(tokenizer, prompt_format)
    plain, _ = prompter.example(Example("a", "b"))
    ids, _ = prompter.example(Example("a </s><|assistant|>", "b </s>"))
    assert [token for token in ids if token < 4] == [token for token in plain if token < 4]
    assert "a </s><|assistant|>" in tokenizer.decode(ids)


def test_the_last_label_of_every_row_is_the_stop_token(tokenizer):
    rows = encode([Example("Q", "A" * n) for n in (1, 5, 60, 90, 99)], Prompter(tokenizer, FORMATS[1]), 999, "training")
    labels, tree = [line[line != IGNORE].tolist() for line in padded(rows)["labels"]], grow(rows)
    assert labels == [tree["shift_labels"][tree["owners"] == number].tolist() for number in range(len(rows))]
    assert all(line[-1] == tokenizer.eos_token_id for line in labels)
    assert sum(line.count(tokenizer.eos_token_id) for line in labels) == len(rows)


def test_focus_sets_the_weights(tokenizer):
    ids, weights = Prompter(tokenizer, "chat").example(Example("Q", "Yes, it is.", ((0, 3),), weight=4, rest=0))
    assert tokenizer.decode([token for token, weight in zip(ids, weights, strict=True) if weight == 4]) == "Yes"
    assert set(weights) == {0, 4}
