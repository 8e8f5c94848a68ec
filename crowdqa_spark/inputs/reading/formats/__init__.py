"""Where records come from. `files`, `catalog` and `frames` each turn their kind of input into sheets."""
