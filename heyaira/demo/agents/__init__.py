"""Scripts, not models. Each runs alone in a checkout, on the standard library."""
