"""Which opinions give one reason: "cramped", "very tight" and "too narrow"."""

import re
from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import pandas as pd
import yaml

from dilbert_hf.report.mentions import UNNAMED
from dilbert_hf.text.languages import stemmer
from dilbert_hf.text.words import lowercase_words

# "A little small" is small, but "little room" is not room.
_HEDGE = re.compile(r"\ba little (?=\w)")
_SUPERLATIVE = r"\b(?:best|worst)\b"  # as a name for "poor" and "bad", it would overstate them
_BROKEN_NOT = re.compile(r"^n?['’]?t (?=\w)")  # where an opinion begins within "wasn't"
_NOT = re.compile(r"\s?n['’]t\b|\b(?:cannot|never|cant|wont|(?:do|does|did|is|was|would)nt)\b")


class _Meanings:
    """Reduces a wording to its stems, and those to the first of their synonyms."""

    def __init__(self, languages: Sequence[str]) -> None:
        lists = yaml.safe_load(files(__package__).joinpath("synonyms.yaml").read_text("utf-8"))
        self._stem = stemmer(languages)
        self._fillers = {word.strip() for word in lists["fillers"].split(",")}
        lines = [line.split(",") for line in lists["needing_a_term"] + lists["others"]]
        self._first = {self._stems(each): self._stems(line[0]) for line in lines for each in line}
        self.needing_a_term = {self._stems(line.split(",")[0]) for line in lists["needing_a_term"]}

    def of(self, wording: str) -> str:
        stems = self._stems(wording)
        if stems not in self._first:  # "not comfy" is "not comfortable", which is listed
            stems = " ".join(dict.fromkeys(self._first.get(stem, stem) for stem in stems.split()))
        return self._first.get(stems, stems)

    def _stems(self, wording: str) -> str:
        plain = _NOT.sub(" not", _HEDGE.sub("", _BROKEN_NOT.sub("not ", wording)))
        words = [word for word in lowercase_words(plain) if word[0].isalnum()]
        return " ".join(self._stem(word) for word in words if word not in self._fillers) or wording


def reasons_of(table: pd.DataFrame, languages: Sequence[str] = ()) -> pd.Categorical:
    """For each row of a table of mentions, its reason, named by a common and short wording."""
    if table["wording"].isna().all():
        return table["wording"].array
    meanings, wordings = _Meanings(languages), table["wording"].cat
    meaning_names = list(map(meanings.of, wordings.categories))
    needs_term = np.array([name in meanings.needing_a_term for name in meaning_names])
    has_wording = table["wording"].notna().to_numpy()
    rows, wording = table[has_wording], wordings.codes.to_numpy()[has_wording]
    # Where no category says what is judged, only the term can.
    shows_term = needs_term[wording] | rows["category"].isin(UNNAMED).to_numpy()
    keys = pd.DataFrame(
        {
            "meaning": pd.factorize(np.array(meaning_names, object))[0][wording],
            "term": np.where(shows_term, rows["term"].cat.codes, -1),
            "wording": wording,
        }
    )
    keys["reason"] = keys.groupby(["meaning", "term"]).ngroup()
    uses = keys.value_counts(["reason", "term", "wording"]).reset_index()
    # "responsive" names a reason better than a slightly commoner "very responsive".
    uses["fit"] = uses["count"] / (1 + wordings.categories.str.count(" ")[uses["wording"]])
    uses["fit"] /= 1 + 9 * wordings.categories.str.contains(_SUPERLATIVE)[uses["wording"]]
    uses["length"] = wordings.categories.str.len()[uses["wording"]]
    best = uses.sort_values(["reason", "fit", "length"], ascending=[True, False, True])
    best = best.drop_duplicates("reason")
    words, terms = list(wordings.categories), [*table["term"].cat.categories, ""]
    names = [
        _joined(words[w], terms[t]) for w, t in zip(best["wording"], best["term"], strict=True)
    ]
    places = np.full(len(table), -1)
    places[has_wording] = keys["reason"]
    return pd.Categorical(names).take(places, allow_fill=True)


def _joined(wording: str, term: str) -> str:
    wording = _BROKEN_NOT.sub("not ", wording)
    if term in wording:
        return wording
    return f"{term}: {wording}" if " " in wording else f"{wording} {term}"
