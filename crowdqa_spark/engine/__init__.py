"""Runs alternating models on blocks of answers. Only this package knows blocks, lineage and checkpoints."""
