"""Puts the stages together: inputs, groups, methods, evaluation, report and publication."""
