"""Which languages a text is in, and what libraries know of each: its name, stop words and stems.

A language is an ISO 639 code. Only English has lists of our own, so any other works alike.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Any

from dilbert_hf.errors import DilbertError
from dilbert_hf.text.markup import rendered
from dilbert_hf.text.stop_words import is_content_word, is_function_word
from dilbert_hf.text.words import encodable, lowercase_words

ENGLISH = "en"
TEXTS_FOR_LANGUAGE = 1000  # of a file, which tell its languages

_CHARACTERS_READ = 300  # of each text
_FEWEST_CHARACTERS = 25  # "Excellent service" could be French
_ENGLISH_FUNCTION_WORDS = 0.3  # Dutch, which shares the most of them, has half that share
_SURE = 0.5
_NO_LANGUAGE = "zxx"
_SHARE_THAT_COUNTS = 0.1


def detect_languages(texts: Iterable[str]) -> tuple[str, ...]:
    """The commonest first, and none if the text is too little to tell. Give it a sample."""
    english, doubtful = 0, []
    for text in texts:
        text = encodable(rendered(text[:_CHARACTERS_READ]).text)
        words = [word for word in lowercase_words(text) if word[0].isalpha()]
        if sum(map(is_function_word, words)) >= _ENGLISH_FUNCTION_WORDS * len(words):
            english += len(text) * bool(words)
        elif len(text.encode()) >= _FEWEST_CHARACTERS:
            doubtful.append(text)
    sizes = Counter({ENGLISH: english})
    # The detector takes a second to load, which plain English should not pay.
    if sum(map(len, doubtful)) > _SHARE_THAT_COUNTS * english:
        for text in doubtful:
            language, chance = _detector().classify(text)
            sizes[language] += len(text) * (chance > _SURE and language != _NO_LANGUAGE)
    least = _SHARE_THAT_COUNTS * sizes.total()
    found = [language for language, size in (+sizes).most_common() if size >= least]
    if not is_foreign(found) and sizes.total() - sizes[ENGLISH] >= least:  # a little of many
        found += [language for language, _ in (+sizes).most_common(4) if language != ENGLISH]
    return tuple(found)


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

    foreign = stopwords(sorted({*languages} - {ENGLISH}))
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
