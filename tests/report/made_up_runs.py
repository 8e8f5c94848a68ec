"""Hand-made arguments for `render_report`."""

from datetime import datetime

RULES = ("basic", "weighted", "significant", "competent", "given")
FITTED = ("auto", "pm", "cm", "ds", "expert", "targeted")
ALL_METHODS = (*FITTED, "mv", "co", "cw", "hybrid", "search")


def success(correct, questions, margin=0.02):
    share = correct / questions
    bounds = {"accuracy_low": max(0, share - margin), "accuracy_high": min(1, share + margin)}
    return {"questions": questions, "correct": correct, "undecided": 0, "accuracy": share, **bounds}


def bare_run(**changed):
    """Three answers, no keys, and only `mv`."""
    manifest = {
        "run_id": "2024-05-02_20240502T010000000000Z_abcdef",
        "started_at": "2024-05-02T01:00:00+00:00",
        "inputs": {"answers": {"location": "file:/data/answers.csv", "format": "csv", "layout": "long"}},
        "versions": {"crowdqa_spark": "1.0"},
        "rows": {"read": 3, "used": 3, "set_aside": 0, "reasons": {}, "missing_confidence": 0},
        "counts": {"questions": 2, "answered_questions": 2, "keys": 0, "participants": 2},
        "notes": [],
        "weights_from": None,
        "previous_run": None,
        "lead_method": "mv",
        "methods": {"mv": {}},
        "skipped_methods": {},
        "krippendorff_alpha": None,
        "apps": None,
        "tables": {"least_sure": 1, "changes": 0},
        "seconds": {"read": 1.0, "fit": 2.0},
    }
    shown = {
        "accuracy": [],
        "score_bands": [
            {"method": "mv", "status": "decided", "bin": 9, "questions": 1},
            {"method": "mv", "status": "tied", "bin": 5, "questions": 1},
        ],
        "least_sure": [{"question_id": "q1", "choice": None, "status": "tied", "score": 0.5, "votes": 2}],
    }
    return manifest | changed, shown


def full_run(name=lambda number: number, levels=3, groups=3, rows=3, methods=("auto", "mv"), rounds=4):
    """Every table. `name` makes each id, level, group and choice from a number."""
    each = [(number, name(number)) for number in range(1, rows + 1)]
    named_levels = [name(number) for number in range(levels)]
    segments = [None, *named_levels]
    named_groups = [name(number) for number in range(groups)]
    some, text = success(7, 10), str(name(0))
    verdict = {"method": methods[0], "status": "decided", "score": 0.95, "votes": 9}
    band = {f"{who}_accuracy": 0.5 for who in ("best", "worst", "mv")}
    band |= {f"{who}_questions": 10 for who in ("best", "worst", "mv")} | {"best_group": text, "worst_group": text}
    program = {"questions": 2, "answers": 0, "answers_per_participant": None, "answers_per_question": 0.0}
    shown = {
        "accuracy": [{"method": method, "level": level, **some} for method in methods for level in segments],
        "score_bands": [{"method": methods[0], "status": "decided", "bin": tenth, "questions": 5} for tenth in (4, 9)],
        "calibration": [
            {"method": method, "bin": tenth, "mean_score": tenth / 10, **some}
            for method in methods
            for tenth in range(10)
        ],
        "group_bands": [{"rule": rule, "level": level, **band} for rule in RULES for level in segments],
        "group_accuracy": [
            {"rule": rule, "group": group, "level": level, "answered": 10, **some}
            for rule in RULES
            # Only the first groups have a row at every level, to keep a large run quick to make.
            for place, group in enumerate(named_groups)
            for level in (segments if place < 50 else [None])
        ],
        "levels": [{"level": level, "questions": 10, "answers": 50} for level in segments],
        "programs": [{"program_id": id_, "participants": number - 1, **program} for number, id_ in each],
        "programs_per_participant": [{"programs": number - 1, "participants": 4} for number, _ in each],
        "accuracy_by_confidence": [
            {"confidence": said, "grade": grade, "answers": 10, **some}
            for said, grade in (("certain", 2), (None, None))
        ],
        "accuracy_by_response_time": [{"from_seconds": start, "answers": 10, **some} for start in (0.0, 4.0)],
        "categories": [{"category": group, "apps": 3, "devices": 8} for group in named_groups],
        "devices_per_app": [{"devices": 1, "apps": 30}, {"devices": 500, "apps": 1}],
        "leaderboard": [
            {"rank": rank, "participant_id": id_, "points": 1.5, "answers": 3, "correct": 1, "mean_response_ms": None}
            for rank, id_ in each
        ],
        **{
            name: [
                {"level": None, "topic": topic, "rank": 1, "answered": 10, "rule": "basic", who: id_, **some}
                for _, id_ in each
                for topic in (None, id_)
            ]
            for name, who in (("participants_to_ask", "participant_id"), ("groups_to_ask", "group"))
        },
        "least_sure": [{"question_id": id_, "choice": id_, **verdict} for _, id_ in each],
        "suspect_keys": [{"question_id": id_, "choice": id_, "correct_choice": id_, **verdict} for _, id_ in each],
        "changes": [
            {"question_id": id_, "choice": id_, "previous_choice": None, "previous_status": "tied", **verdict}
            for _, id_ in each
        ],
        "set_aside": [
            {"reason": "missing id", "question_id": None, "detail": id_, "answered_at": datetime(2024, 5, 1)}
            for _, id_ in each
        ],
    }
    fit = {"explanation": text, "rounds": rounds, "converged": True, "changes": [0.9**n for n in range(rounds)]}
    manifest, _ = bare_run(
        inputs={"answers": {"location": text, "format": "csv", "layout": "long"}},
        rows={"read": 100 * rows, "used": 99 * rows, "set_aside": rows, "reasons": {"missing id": rows}},
        notes=[text],
        previous_run="2024-05-01_20240501T010000000000Z_abcdef",
        lead_method=methods[0],
        methods={method: fit if method in FITTED else {} for method in methods},
        skipped_methods={"co": f"needs confidence. {text}"},
        krippendorff_alpha=0.4,
        apps={"installs": 530, "apps": 31, "uncategorised_share": 0.25},
        tables={table: len(found) for table, found in shown.items()},
    )
    return manifest, shown
