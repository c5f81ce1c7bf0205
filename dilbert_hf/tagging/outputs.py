"""Where each head's numbers stand among a word's outputs, for training and decoding alike."""

import numpy as np
from numpy.typing import NDArray

HEADS_FILE = "heads.safetensors"

# The stock classifier tags the terms that carry an opinion. The other heads follow it.
TERMS = slice(0, 7)  # POLAR_TAGS
OPINIONS = slice(7, 14)  # POLAR_TAGS too
# Another convention is an offset to O, B and I, so that all conventions teach one polarity.
EVERY_MENTION = slice(14, 17)
SHORT_OPINIONS = slice(17, 20)
# An opinion judges a term if the product of its query and the term's key is positive.
QUERIES = slice(20, 84)
KEYS = slice(84, 148)
OPENS_CLAUSE = 148
CLAUSE_SENTIMENTS = slice(149, 152)  # SENTIMENTS, of the clause that the word is in
WIDTH = CLAUSE_SENTIMENTS.stop

ROLE_OF_TAG = [0, 1, 2, 1, 2, 1, 2]  # spreads such an offset over POLAR_TAGS

_PAIRS = (KEYS.stop - KEYS.start) // 2
_TURN_PER_WORD = 1000.0 ** (-np.arange(_PAIRS) / _PAIRS)
LINK_SCALE = (2 * _PAIRS) ** -0.5


def rotation(words: int) -> NDArray[np.complex64]:
    """Rotary position codes: after them, a query's product with a key knows their distance."""
    return np.exp(1j * np.outer(np.arange(words), _TURN_PER_WORD)).astype(np.complex64)
