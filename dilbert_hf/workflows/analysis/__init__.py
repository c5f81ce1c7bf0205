"""The parts of `analyze`: its folder, and the reviews, tagger and categories that it keeps."""
