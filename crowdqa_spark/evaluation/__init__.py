"""Tables that judge verdicts, participants and groups, and describe the log. All are DataFrame aggregations."""
