"""The token tagger's features, loss, decoding and score."""
