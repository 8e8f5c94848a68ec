"""Published runs: writing them whole or not at all, reading them, and removing old ones."""
