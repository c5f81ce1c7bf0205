"""Words and sentences as a reader sees them, and all else that depends on the language."""
