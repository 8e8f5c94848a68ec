"""The `crowdqa` command, and the entry point of the jobs for `spark-submit`."""

import sys
import traceback
from collections.abc import Sequence

from crowdqa_spark.cli.commands import app
from crowdqa_spark.errors import JavaMissing, Refusal
from crowdqa_spark.progress import show_progress
from crowdqa_spark.redact import redact

FAILED, REFUSED = 1, 2


def main(command: Sequence[str] = ()) -> None:
    """Run the command line, after `command` where a job has fixed it."""
    show_progress()
    try:
        app([*command, *sys.argv[1:]], prog_name="crowdqa")
    except (Refusal, JavaMissing) as error:
        print(redact(str(error)), file=sys.stderr)
        sys.exit(REFUSED if isinstance(error, Refusal) else FAILED)
    except Exception:
        # Frames of the JVM run to hundreds of lines, and bury the causes between them.
        lines = [line for line in traceback.format_exc().splitlines() if not line.startswith(("\tat ", "\t... "))]
        print(
            redact("\n".join([*lines, "The job failed. LATEST, if there is one, names a complete run."])),
            file=sys.stderr,
        )
        sys.exit(FAILED)
