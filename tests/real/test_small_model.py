import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

import framellm
from framellm.llm.exchange import SMALL_MODEL, Request
from framellm.qa.replies import MAX_TOKENS
from framellm.qa.tasks import TASKS
from framellm.workflows.evaluation import frame_slice

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def model():
    return framellm.load(SMALL_MODEL)


def test_replies_are_those_of_transformers(model):
    prompts = ["What is a verb?", "Sum this up: " + "The ferry left late, and nobody minded. " * 30]
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    reference = AutoModelForCausalLM.from_pretrained(SMALL_MODEL, dtype="float32")
    for prompt, reply in zip(prompts, model.llm.generate([Request(prompt, 20) for prompt in prompts]), strict=True):
        chat = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt", return_dict=True)
        ids = reference.generate(**inputs, max_new_tokens=20, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        assert reply.text == tokenizer.decode(ids, skip_special_tokens=True)


def test_no_reference_answer_is_over_the_cap():
    tokenizer, splits = AutoTokenizer.from_pretrained(SMALL_MODEL), framellm.questions("paper").splits
    over = [
        r.id
        for r in splits["test"] + splits["unseen"]
        if len(tokenizer(r.answer).input_ids) >= MAX_TOKENS[TASKS[r.task].fact]
    ]
    assert over == []


def test_grounded_replies_are_valid_spans(model):
    gold = frame_slice(framellm.corpus("test"), {"Supply", "Attack", "Arriving"}, limit=20)
    labelled = [(s.text, a) for s in model.parse(gold, keep="frames") for a in s.annotations]
    assert not [a for _, a in labelled if a.error]
    assert sum(bool(a.roles) for _, a in labelled) >= 0.9 * len(labelled)
    assert all(r.text == text[slice(*r.spans[0])] and not r.error for text, a in labelled for r in a.roles)


def test_the_built_in_adapter_knows_its_frames_and_labels_roles():
    model = framellm.load("builtin:llm")
    assert "Perpetrator" in model.ask("Define the Theft frame.")
    (giving,) = model.parse("Mara gave Jon a tent.", frame="Giving", target="gave").annotations
    assert {role.name: role.text for role in giving.roles}.items() >= {"Donor": "Mara", "Theme": "a tent"}.items()
