"""Let a language model draft the definition and the roles of new frames."""

import json
from collections.abc import Sequence
from dataclasses import replace

from jsonschema import Draft202012Validator

from framellm.errors import FramellmError
from framellm.induction.findings import Finding
from framellm.induction.review import defined
from framellm.induction.targets import word_of
from framellm.llm.exchange import Request
from framellm.llm.model import LanguageModel
from framellm.parsing.prompts import Prompts
from framellm.parsing.reply import BadReply, first_object
from framellm.progress import log

_SCHEMA = {
    "type": "object",
    "properties": {
        "definition": {"type": "string", "minLength": 10, "maxLength": 300},
        "roles": {
            "type": "array",
            "items": {"type": "string", "pattern": "^[A-Z][A-Za-z_]{1,23}$"},
            "minItems": 1,
            "maxItems": 5,
        },
    },
    "required": ["definition", "roles"],
    "additionalProperties": False,
}
_LAYOUT = {"x-guidance": {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}}
_WORDS, _MAX_TOKENS = 8, 500


def draft(findings: Sequence[Finding], model: LanguageModel, prompts: Prompts) -> list[Finding]:
    """Those that got a valid draft, marked with the model's name."""
    grammar, validator = f"start: %json {json.dumps(_SCHEMA | _LAYOUT)}", Draft202012Validator(_SCHEMA)
    requests = [
        Request(
            prompts.draft([word_of(unit) for unit in f.units[:_WORDS]], [(s.text, s.target) for s in f.sentences]),
            _MAX_TOKENS,
            grammar,
            schema=json.dumps(_SCHEMA),
        )
        for f in findings
    ]
    drafted, faults = [], []
    for finding, request, reply in zip(findings, requests, model.generate(requests, "Drafting"), strict=True):
        try:
            value = first_object(reply, validator)
            if value["definition"] in request.prompt:
                raise BadReply("the definition is copied from the prompt")
            drafted.append(replace(defined(finding, value["definition"], value["roles"]), drafted_by=model.name))
        except BadReply as fault:
            faults.append(str(fault))
    if faults and not drafted:
        raise FramellmError(f"{model.name} gave no valid draft: {faults[0]}. Try another model.")
    if faults:
        log.warning("%d frames got no draft. The first: %s.", len(faults), faults[0])
    return drafted
