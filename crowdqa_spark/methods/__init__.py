"""The ways to turn answers into verdicts: one file a method, listed in `registry`."""
