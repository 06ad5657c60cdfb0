"""Pure functions: facts and contract in, outcome and next step out."""
