"""Sends the results of a test run to curb. The files here load under any Python, 2.7 included."""

import json
import os
import stat
import sys

REQUEST = "CURB_TEST_REPORT"
FOLDER = os.path.dirname(os.path.abspath(__file__))


class Report(object):
    """One run's results. While it is open the environment is the user's own, so that nested runs report nothing."""

    def __init__(self, runner, request):
        self.runner = runner
        self.tests = []
        self.narrowed = False
        self.descriptor = request["descriptor"]
        self.only = set(request["only"])
        self.request = os.environ.pop(REQUEST)
        paths = [path for path in os.environ.pop("PYTHONPATH", FOLDER).split(os.pathsep) if path != FOLDER]
        if paths:
            os.environ["PYTHONPATH"] = os.pathsep.join(paths)

    def may_narrow(self):
        # With a part of the tests, a threshold of coverage would fail.
        coverage = getattr(sys.modules.get("coverage"), "Coverage", None)
        return bool(self.only) and not getattr(coverage, "current", lambda: coverage)()

    def narrow(self, ids):
        """Whether to run only the tests that curb asked for. They must all be among `ids`, unless some are already left out."""
        self.narrowed = self.narrowed or (self.may_narrow() and self.only < set(ids))
        return self.narrowed

    def send(self):
        os.environ[REQUEST] = self.request
        record = {"runner": self.runner, "narrowed": self.narrowed, "tests": self.tests}
        data = ("\n" + json.dumps(record) + "\n").encode("ascii")
        while data and is_socket(self.descriptor):
            data = data[os.write(self.descriptor, data):]


def open_report(runner):
    """A report, if curb asked for one and no program between has closed its descriptor."""
    request = json.loads(os.environ.get(REQUEST, "null"))
    return Report(runner, request) if request and is_socket(request["descriptor"]) else None


def is_socket(descriptor):
    try:
        return stat.S_ISSOCK(os.fstat(descriptor).st_mode)
    except OSError:
        return False
