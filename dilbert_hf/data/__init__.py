"""Files become `Review` records; words, sentences, spans and tags. Imports no torch."""
