"""From users' files and DataFrames to checked tables. Only this package knows file formats."""
