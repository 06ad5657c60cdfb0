"""A task's pages: its tabs, the pieces that they load, its form and its actions."""
