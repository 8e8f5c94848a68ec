"""Files, catalog tables and DataFrames, turned into a `Source` with the product's column names and types.

`formats` makes sheets of an input, `layouts` gives a sheet one row for each answer, `values` types the columns, and
`assembly` applies the window and stacks the results.
"""

from crowdqa_spark.inputs.reading.failures import explain_read_failure
from crowdqa_spark.inputs.reading.reader import adopt_frame, read_source
from crowdqa_spark.inputs.reading.window import in_window

__all__ = ["adopt_frame", "explain_read_failure", "in_window", "read_source"]
