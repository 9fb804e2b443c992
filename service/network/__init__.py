"""The final series of a whole network: neighbours, sums and validation."""
