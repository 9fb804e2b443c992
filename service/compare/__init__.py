"""The rivals of DENFIS, and scoring them beside it as readings arrive."""
