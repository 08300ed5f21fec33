"""Records which of the workspace's lines each test runs. ../count-coverage.mjs describes the records."""

import atexit
import json
import os
import sys
import threading

FOLDER = os.environ["CURB_COVERAGE"]
ROOT = os.environ["CURB_COVERAGE_ROOT"] + os.sep
FAILING = set(json.loads(os.environ["CURB_COVERAGE_FAILING"]))
# All that a test starts is a part of that test, even another runner.
OUTER_TEST = os.environ.get("CURB_COVERAGE_TEST", "")
# The flag of a function's code. A module's or a class's body lacks it, and would make each `def` line count as run.
CO_OPTIMIZED = 1

_paths = {}
_lines = set()
_test = OUTER_TEST


def start():
    atexit.register(lambda: _write(_test))
    _trace()


def begin(test):
    """False inside another test. Otherwise `end` must follow."""
    global _test
    if _test:
        return False
    _write("")
    # An id may be too long for the environment.
    _test = os.environ["CURB_COVERAGE_TEST"] = "%d-%d" % (os.getpid(), hash(test))
    # A debugger or coverage.py may have taken the one trace function, and a RecursionError removes it.
    _trace()
    return True


def end(outcome):
    global _test
    _write(_test, outcome)
    _test = os.environ["CURB_COVERAGE_TEST"] = ""


def failing_first(tests, id_of, group_of):
    """A slow suite is cut off at the time limit, so the failing tests go first, and then their neighbours."""
    groups = set(group_of(test) for test in tests if id_of(test) in FAILING)
    return sorted(tests, key=lambda test: (id_of(test) not in FAILING, group_of(test) not in groups))


def _workspace_path(filename):
    path = os.path.realpath(filename)
    is_ours = path.startswith(ROOT) and "site-packages" not in path and os.path.isfile(path)
    return path[len(ROOT) :] if is_ours else None


def _trace():
    threading.settrace(_on_call)
    sys.settrace(_on_call)


def _on_call(frame, event, arg):
    code = frame.f_code
    try:
        path = _paths[code.co_filename]
    except KeyError:
        path = _paths[code.co_filename] = _workspace_path(code.co_filename)
    return _on_line if path and code.co_flags & CO_OPTIMIZED else None


def _on_line(frame, event, arg):
    if event == "line":
        _lines.add((frame.f_code.co_filename, frame.f_lineno))
    return _on_line


def _write(test, outcome=None):
    global _lines
    seen, _lines = _lines, set()
    if not seen and not outcome:
        return
    lines = {}
    for filename, line in list(seen):
        lines.setdefault(_paths[filename], []).append(line)
    with open(os.path.join(FOLDER, "%d.jsonl" % os.getpid()), "a") as file:
        file.write(json.dumps({"test": test, "outcome": outcome, "lines": lines}) + "\n")
