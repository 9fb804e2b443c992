"""Everything that knows about pans: schemas, physics, the model and its interfaces."""
