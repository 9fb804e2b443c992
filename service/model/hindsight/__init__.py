"""The live model solved for a whole record at once, so that each day is known from both sides."""
