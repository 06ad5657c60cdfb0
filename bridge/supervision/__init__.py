"""Running one command to its end, and keeping what it printed."""
