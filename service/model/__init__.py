"""The statistical model of one pan. It sees days in order, and does no I/O."""
