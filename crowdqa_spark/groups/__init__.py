"""Groups of participants, from their apps or from a table, and how each group votes."""
