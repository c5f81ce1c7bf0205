"""The run record, the model card made from it, and the only code that uploads."""
