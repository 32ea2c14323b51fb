"""Find the JSON in a model's reply, and validate it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from framellm.lexicon import Frame
from framellm.llm.exchange import Reply

_FILLER = {"type": ["string", "array", "null"], "items": {"type": "string"}}
SCHEMA = {
    "type": "object",
    "required": ["annotations"],
    "properties": {
        "input_sentence": {"type": "string"},
        "annotations": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["frame", "lexical_unit", "frame_elements"],
                "properties": {
                    "frame": {"type": "string"},
                    "lexical_unit": {"type": "string"},
                    "frame_elements": {"type": "object", "additionalProperties": _FILLER},
                },
            },
        },
    },
}
_MAX_TRIES = 200
"""Openings of an object that are tried. Each try may read the rest of the reply."""

_ROLES = Draft202012Validator(SCHEMA)
_CHOICE = Draft202012Validator({"type": "object", "required": ["frame"], "properties": {"frame": {"type": "string"}}})


class BadReply(Exception):
    """Says why a reply predicts nothing."""


@dataclass(frozen=True, slots=True)
class Claim:
    """One annotation as the model wrote it, before it is tied to the sentence. A role may have several pieces."""

    frame: str
    unit: str
    fillers: dict[str, list[str]]


def write_reply(claim: Claim, sentence: str | None = None) -> str:
    fillers = {role: pieces[0] if len(pieces) == 1 else pieces for role, pieces in claim.fillers.items()}
    reply = {"annotations": [{"frame": claim.frame, "lexical_unit": claim.unit, "frame_elements": fillers}]}
    return json.dumps(reply if sentence is None else {"input_sentence": sentence, **reply}, ensure_ascii=False)


def write_choice(frame: str) -> str:
    return json.dumps({"frame": frame}, ensure_ascii=False)


def reply_schema(frame: Frame, unit: str | None) -> dict[str, Any]:
    """As much of the grammar as a schema can say. It cannot hold fillers to the sentence."""
    roles = _object({element.name: {"type": "string"} for element in frame.by_coreness})
    roles["required"] = []
    word = {"type": "string", "enum": [unit]} if unit else {"type": "string"}
    claim = _object({"frame": {"type": "string", "enum": [frame.name]}, "lexical_unit": word, "frame_elements": roles})
    return _object({"annotations": {"type": "array", "items": claim, "minItems": 1, "maxItems": 1}})


def choice_schema(frames: Sequence[str]) -> dict[str, Any]:
    return _object({"frame": {"type": "string", "enum": list(frames)}})


def read_reply(reply: Reply) -> list[Claim]:
    claims = first_object(reply, _ROLES)["annotations"]
    return [Claim(claim["frame"], claim["lexical_unit"], _fillers(claim["frame_elements"])) for claim in claims]


def read_choice(reply: Reply) -> str:
    return first_object(reply, _CHOICE)["frame"]


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def first_object(reply: Reply, validator: Draft202012Validator) -> dict[str, Any]:
    """The first that is whole and valid, whatever prose or fences surround it."""
    if reply.error:
        raise BadReply(reply.error)
    text = reply.text
    decoder = json.JSONDecoder(object_pairs_hook=_keep_repeats, strict=False)
    faults = []
    for brace in islice(re.finditer(r'\{\s*["}]', text), _MAX_TRIES):
        try:
            value, _ = decoder.raw_decode(text, brace.start())
            json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair could not be written out.
            fault = best_match(validator.iter_errors(value))
        except ValueError, RecursionError:
            faults.append("the reply's JSON is broken or cut off")
            continue
        if fault:
            faults.append(f"the reply does not fit the schema at {fault.json_path}: {fault.message[:100]}")
            continue
        return value
    raise BadReply(faults[0] if faults else "the reply holds no JSON object")


def _fillers(elements: dict[str, Any]) -> dict[str, list[str]]:
    """A null or blank filler says that the role is not expressed."""
    pieces = {role: [piece for piece in _listed(filler) if piece.strip()] for role, filler in elements.items()}
    return {role: list(dict.fromkeys(texts)) for role, texts in pieces.items() if texts}


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A plain dict would keep only the last filler of a role that is given twice."""
    merged: dict[str, Any] = {}
    for key, value in pairs:
        earlier = merged.setdefault(key, value)
        if isinstance(earlier, dict) and isinstance(value, dict) and earlier is not value:
            merged[key] = _keep_repeats([*earlier.items(), *value.items()])
        elif earlier != value:
            merged[key] = _listed(earlier) + _listed(value)
    return merged


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
