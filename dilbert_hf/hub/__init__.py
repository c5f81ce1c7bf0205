"""The run record, the model card made from it, and what of a checkpoint goes to the Hub."""
