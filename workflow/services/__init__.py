"""Every write, one module per verb. Doors call these and hold no rules of their own."""
