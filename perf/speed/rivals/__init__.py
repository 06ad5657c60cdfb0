"""Other orchestrators on the same work. They are installed outside the tree, and run on Linux alone."""

from perf.speed.rivals import bernstein, paperclip

RIVALS = {rival.NAME: rival for rival in (paperclip, bernstein)}
