"""The core of DENFIS. It needs neither River nor pandas, and compiled code can call it."""
