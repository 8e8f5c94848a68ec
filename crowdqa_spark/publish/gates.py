"""Reasons not to publish: folders that overlap, and a log far smaller than last time."""

import re
from fnmatch import fnmatchcase
from itertools import islice

from crowdqa_spark.errors import Refusal
from crowdqa_spark.filesystem import FileSystem
from crowdqa_spark.publish.layout import Manifest
from crowdqa_spark.publish.store import Store
from crowdqa_spark.redact import redact

RUNS_SEARCHED = 50


def refuse_overlap(files: FileSystem, out: str, inputs: dict[str, str]) -> None:
    if table := overlapping_input(files, out, inputs):
        raise Refusal(
            f"--out {redact(out)} and --{table} {redact(inputs[table])} overlap, so a run could read or remove the "
            "wrong files.\nGive an output folder beside the inputs, not inside or around them."
        )


def overlapping_input(files: FileSystem, out: str, inputs: dict[str, str]) -> str | None:
    """The first table whose location is `out`, or lies inside or around it."""
    written = files.real(out).rstrip("/").split("/")
    for table, location in inputs.items():
        if location.startswith("table:"):
            continue
        # The part of a glob before its first wildcard is a real path, which may run through links.
        fixed, wild = re.fullmatch(r"(.*?)((?:^|/)[^/]*[*?\[{].*)?", location, re.DOTALL).groups("")  # type: ignore[union-attr]
        real = files.real(fixed or ("/" if wild.startswith("/") else ".")).rstrip("/").split("/")
        patterns = [re.sub(r"\{.*\}", "*", part) for part in wild.split("/") if part]
        matches = (fnmatchcase(name, pattern) for name, pattern in zip(written[len(real) :], patterns, strict=False))
        if real[: len(written)] == written[: len(real)] and all(matches):
            return table
    return None


def refuse_shrunken_log(store: Store, run_id: str, now: Manifest, least_ratio: float) -> None:
    """Compare with the last run of the same answers and window length."""

    def scope(manifest: Manifest) -> tuple[object, ...]:
        return manifest["inputs"].get("answers", {}).get("location"), manifest["settings"]["window"]["days"]

    earlier = map(store.manifest, islice(store.complete_runs(before=run_id), RUNS_SEARCHED))
    previous = next((manifest for manifest in earlier if scope(manifest) == scope(now)), None)
    if previous and now["rows"]["used"] < least_ratio * previous["rows"]["used"]:
        raise Refusal(
            f"{now['inputs']['answers']['location']} has {now['rows']['used']:,} usable answers, and run "
            f"{previous['run_id']} had {previous['rows']['used']:,}. Part of the log may be missing.\n"
            "If the drop is real, publish with --set gates.min_size_ratio=0."
        )
