"""Which languages a text is in, and what libraries know of each: its name, stop words and stems.

A language is an ISO 639 code. Only English has lists of our own, so any other works alike.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Any

from dilbert_hf.errors import DilbertError
from dilbert_hf.text.markup import rendered
from dilbert_hf.text.stop_words import is_content_word, is_function_word
from dilbert_hf.text.words import encodable, lowercase_words, running_text

ENGLISH = "en"
TEXTS_FOR_LANGUAGE = 1000  # of a file, which tell its languages

_CHARACTERS_READ = 300  # of each text
_FEWEST_CHARACTERS = 25  # "Excellent service" could be French
_ENGLISH_FUNCTION_WORDS = 0.3  # Dutch, which shares the most of them, has half that share
_SURE = 0.5
_NO_LANGUAGE = "zxx"
_SHARE_THAT_COUNTS = 0.1
_CERTAIN = 0.99  # of one review, which is then not read
_FEWEST_OF_ONE = 15  # bytes
_ONLY_ENGLISH = re.compile(
    r"(?i)\b(the|and|with|very|this|that|not|it|you|they|good|great|bad|nice|but|have|were|work)\b"
)
_LETTER, _LATIN = re.compile(r"[^\W\d_]"), re.compile(r"[A-Za-zÀ-ɏḀ-ỿ]")
_LONGEST_STOP_WORD = 3  # in letters; the lists' longer words include "quarto" and "lugar"


def detect_languages(texts: Iterable[str]) -> tuple[str, ...]:
    """The commonest first, and none if the text is too little to tell. Give it a sample."""
    english, doubtful = 0, []  # in bytes, since Chinese says more with each character
    for text in texts:
        text = encodable(rendered(text[:_CHARACTERS_READ]).text)
        words = [word for word in lowercase_words(text) if word[0].isalpha()]
        if sum(map(is_function_word, words)) >= _ENGLISH_FUNCTION_WORDS * len(words):
            english += len(text.encode()) * bool(words)
        elif len(text.encode()) >= _FEWEST_CHARACTERS:
            doubtful.append(text)
    sizes = Counter({ENGLISH: english})
    # The detector takes a second to load, which plain English should not pay.
    if len("".join(doubtful).encode()) > _SHARE_THAT_COUNTS * english:
        for text in doubtful:
            language, chance = _detector().classify(text)
            sizes[language] += len(text.encode()) * (chance > _SURE and language != _NO_LANGUAGE)
    least = _SHARE_THAT_COUNTS * sizes.total()
    found = [language for language, size in (+sizes).most_common() if size >= least]
    if not is_foreign(found) and sizes.total() - sizes[ENGLISH] >= least:  # a little of many
        found += [language for language, _ in (+sizes).most_common(4) if language != ENGLISH]
    return tuple(found)


def other_language(text: str, known: Collection[str]) -> str | None:
    """The language of one review, if that is surely none of the known ones."""
    if text.isascii() and 8 * len(_ONLY_ENGLISH.findall(text[:200])) >= text[:200].count(" ") + 1:
        return None if ENGLISH in known or not text.strip() else ENGLISH
    text = encodable(running_text(text[: 2 * _CHARACTERS_READ]).text)
    letters, latin = len(_LETTER.findall(text)), len(_LATIN.findall(text))
    is_other_script = letters > max(2 * latin, 1) and len(known) == 1 and ENGLISH in known
    if not is_other_script and len(text.encode()) < _FEWEST_OF_ONE:
        return None
    chances = dict(_detector().rank(text.lower()))
    is_known = sum(chances.pop(code, 0) for code in (*known, _NO_LANGUAGE)) > 1 - _CERTAIN
    best = max(chances, key=chances.__getitem__)
    return best if is_other_script or not is_known else None


def read_languages(given: str | Iterable[str]) -> tuple[str, ...]:
    """From codes such as "es", "pt-BR" or "en,fr"."""
    from babel import localedata

    codes = given.split(",") if isinstance(given, str) else list(given)
    languages = [code.strip().replace("_", "-").partition("-")[0].lower() for code in codes]
    for code, language in zip(codes, languages, strict=True):
        if not (language.isalpha() and localedata.exists(language)):
            raise DilbertError(f"{code!r} is no language code; give one such as es, or several")
    return tuple(dict.fromkeys(languages))


def is_foreign(languages: Collection[str]) -> bool:
    """Whether any of them is not English."""
    return any(language != ENGLISH for language in languages)


def language_names(languages: Iterable[str]) -> str:
    from babel import Locale

    return " and ".join(Locale(ENGLISH).languages.get(code, code) for code in languages)


def content_word_test(languages: Collection[str]) -> Callable[[str], bool]:
    """False for the stop words of English and of these languages, numbers and punctuation."""
    from stopwordsiso import stopwords

    foreign = {
        x for x in stopwords(sorted({*languages} - {ENGLISH})) if len(x) <= _LONGEST_STOP_WORD
    }
    return lambda word: is_content_word(word) and word not in foreign


def stemmer(languages: Sequence[str]) -> Callable[[str], str]:
    """From a word to what its forms share, in the first language. It remembers its answers."""
    import snowballstemmer

    name = language_names(languages[:1] or [ENGLISH]).lower()
    has_rules = name in snowballstemmer.algorithms()
    return cache(snowballstemmer.stemmer(name).stemWord) if has_rules else str


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
