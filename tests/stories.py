"""Annotated sentences in the miniature lexicon, from a few patterns that a tiny parser can learn."""

import random
import re

from framellm import Annotation, Role, Sentence
from framellm.annotation import Token, covered

PEOPLE = ["Ida", "Bo", "the cook", "the old cook", "the dog"]
THINGS = ["a pen", "the oar", "the dog", "a red boat"]
# * marks the target's words. P is a person, and T a thing.
PATTERNS = [
    ("Lending", "lend.v", "Lender=P *lent Borrower=P Item=T ."),
    ("Lending", "lend.v", "Item=T was *lent ."),
    ("Lending", "hand (over).v", "Lender=P *handed Item=T *over ."),
    ("Lending", "advance.v", "Lender=P *advanced Item=T to Borrower=P ."),
    ("Sailing", "advance.v", "Sailor=P *advanced slowly ."),
    ("Sailing", "voyage.n", "the *voyage of Sailor=P was long ."),
    ("Borrowing", "borrow.v", "Borrower=P did n't *borrow Item=T ."),
    ("Singing", "sing.v", "Singer=P , Singer=who *sang , left ."),
]
TAGS = {"lent": "vvd", "pen": "NN", "a": "DT", "Bo": "NP", "Ida": "NP", ".": "SENT"}
TAGS |= {"borrow": "VB", "the": "DT"} | dict.fromkeys(["oar", "dog", "cook", "boat"], "NN")


def story(chance):
    frame, unit, pattern = chance.choice(PATTERNS)
    text, target, pieces = "", [], {}
    for part in pattern.split():
        name, _, filler = part.lstrip("*").rpartition("=")
        filler = chance.choice({"P": PEOPLE, "T": THINGS}.get(filler, [filler]))
        span = (len(text), len(text) + len(filler))
        text += filler + " "
        if name or part[0] == "*":
            (pieces.setdefault(name, []) if name else target).append(span)
    text = text.strip()
    roles = tuple(Role(name, tuple(spans), covered(text, spans)) for name, spans in pieces.items())
    tokens = tuple(Token(word.span(), pos=TAGS.get(word[0])) for word in re.finditer(r"\S+", text))
    return Sentence(text=text, tokens=tokens, annotations=(Annotation(tuple(target), unit, frame, roles=roles),))


def stories(count, seed=0):
    chance = random.Random(seed)
    return [story(chance) for _ in range(count)]


def summary(sentence):
    """Each annotation as (frame, target, {role: filler})."""
    return [
        (a.frame, covered(sentence.text, a.target or ()), {role.name: role.text for role in a.roles or ()})
        for a in sentence.annotations
    ]
