"""A live station: its record, run through the model again wherever it changes."""
