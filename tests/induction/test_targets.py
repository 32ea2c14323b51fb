import pytest

from framellm import read_sentences, write_sentences
from framellm.annotation import covered
from framellm.formats.conllu import read_conllu
from framellm.induction.targets import targets_of, with_tagged_targets


@pytest.mark.parametrize(
    ("language", "verb", "lemma", "particle", "unit"),
    [
        ("de", "teilt", "teilen", "mit", "mitteilen"),
        ("de", "teilt", "mitteilen", "mit", "mitteilen"),
        ("nl", "deelt", "mee_delen", "mee", "meedelen"),
        ("en", "gave", "give", "up", "give up"),
    ],
)
def test_a_verb_is_one_target_with_its_particle(tmp_path, language, verb, lemma, particle, unit):
    words = [
        (verb, lemma, "VERB", 0, "root"),
        ("Ida", "Ida", "PROPN", 1, "obj"),
        (particle, "_", "ADJ", 1, "compound:prt"),
    ]
    rows = ("{}\t{}\t{}\t{}\t_\t_\t{}\t{}\t_\t_\n".format(at, *word) for at, word in enumerate(words, 1))
    (tmp_path / "in.conllu").write_text("".join(rows))
    write_sentences(tmp_path / "in.jsonl", read_conllu(tmp_path / "in.conllu"))
    (sentence,) = read_sentences(tmp_path / "in.jsonl")
    (target,) = targets_of([with_tagged_targets(sentence, ("v", "a"), language)])
    assert covered(sentence.text, target.spans) == f"{verb} {particle}"
    assert (target.group("unit", language), target.group("lemma", language)) == (f"{unit}.v", unit)
