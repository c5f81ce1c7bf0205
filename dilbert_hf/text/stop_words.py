"""English function words, which are never the best word to mask."""

# Those that also make compounds, such as "check-in".
PARTICLES = frozenset(["down", "in", "off", "on", "out", "over", "through", "up"])
# Library lists will not do: scikit-learn's holds "system", "bill" and "side", which are aspects.
_STOP_WORDS = PARTICLES.union(
    """
    a about above after again against ain all also am an and any are aren as at be because been
    before being below between both but by can cannot could couldn d did didn do does doesn doing
    don during each either even ever every few for from further had hadn has hasn have haven having
    he her here hers herself him himself his how however i if into is isn it its itself just ll m
    may me might more most much must my myself n neither no nor not now of once only onto or other
    our ours ourselves own re s same shall she should shouldn since so some such t than that the
    their theirs them themselves then there these they this those though to too under until upon us
    ve very was wasn we were weren what when where whether which while who whom whose why will with
    within without won would wouldn yet you your yours yourself yourselves
    """.split()  # noqa: SIM905
)


def is_function_word(word: str) -> bool:
    """The word is in lower case."""
    return word in _STOP_WORDS


def is_content_word(word: str) -> bool:
    """False for function words, numbers and punctuation. The word is in lower case."""
    return word not in _STOP_WORDS and any(map(str.isalpha, word))
