"""One module for each command, or family of commands. `heyaira.cli.SECTIONS` lists them."""
