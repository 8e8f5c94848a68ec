"""Lets PySpark 3.5, which many clusters run, send functions to its executors from this Python."""

from operator import attrgetter

import pyspark
from pyspark.cloudpickle import cloudpickle


def mend_pickling() -> None:
    """Its copy of cloudpickle borrows a private helper of `pickle`, whose signature changed in Python 3.14."""
    if pyspark.__version__ < "4":
        vars(cloudpickle)["_getattribute"] = lambda module, name: (attrgetter(name)(module), None)
