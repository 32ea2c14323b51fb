"""Lemmas from a dictionary, which does not know the part of speech."""

from framellm.errors import FramellmError


def lemma_of(word: str, language: str) -> str:
    import simplemma

    if language == "none":
        return word
    try:
        return simplemma.lemmatize(word.lower(), lang=language)
    except ValueError:
        raise FramellmError(
            f"There is no dictionary of lemmas for the language {language!r}. Give a code such as en or de, "
            "or none to take each word as it is written."
        ) from None


def check_language(language: str) -> None:
    lemma_of("check", language)
