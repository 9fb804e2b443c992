"""The papers' comparison of models, on any record."""
