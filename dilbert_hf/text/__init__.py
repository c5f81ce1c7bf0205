"""Words, sentences and markup: all that depends on the language. Nothing here imports torch."""

Span = tuple[int, int]  # of characters, with the end left out
