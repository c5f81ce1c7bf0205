"""An encoder without weights, for which texts are alike as far as they share words."""

from functools import cache
from zlib import crc32

import numpy as np

from dilbert_hf.data.categories import read_taxonomy
from dilbert_hf.similarity.table import unit
from dilbert_hf.text.stop_words import is_content_word
from dilbert_hf.text.terms import term_key
from dilbert_hf.text.words import lowercase_words
from dilbert_hf.topics.assigning import Assigner
from dilbert_hf.topics.knowledge import Knowledge
from dilbert_hf.topics.proxy import Head, outputs_of

WIDTH = 512


@cache
def _vector(word):
    values = np.random.default_rng(crc32(term_key(word).encode())).normal(size=WIDTH)
    return values.astype(np.float32) * (1 if is_content_word(word) else 0.01)


def encode(texts):
    assert len(texts), "the real encoders cannot shape an empty answer"
    return unit(np.stack([sum(map(_vector, lowercase_words(x) or [""])) for x in texts]))


@cache
def knowledge():
    return Knowledge.of(encode)


def by_name(categories, **options):
    """It gives a clause the categories whose names it has. "Awful" stands for `overall`."""
    taxonomy = read_taxonomy(categories)
    names = [category.name for category in outputs_of(taxonomy)[:-1]]
    bias = np.full(len(names) + 1, -5, np.float32)
    return Assigner(taxonomy, Head(20 * encode([*names, "awful"]), bias, bias), encode, **options)
