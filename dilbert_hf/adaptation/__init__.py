"""The ways in which fine-tuning learns from unlabelled target text, a file each."""
