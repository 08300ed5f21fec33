"""A pytest plugin. pytest finds it by the entry point beside it, so that nothing breaks where it is out of reach."""

import sys

import pytest
from curb_report import open_report


def pytest_configure(config):
    report = open_report("pytest")
    if report:
        config.pluginmanager.register(Recorder(report))
    if "curb_coverage" in sys.modules:
        # The passing tests do the narrowing, so `-x` must not stop the run.
        config.option.maxfail = 0
        config.pluginmanager.register(CoverageByTest(sys.modules["curb_coverage"]))


class CoverageByTest(object):
    def __init__(self, coverage):
        self.coverage = coverage
        self.outcomes = set()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = self.coverage.failing_first(items, lambda item: item.nodeid, lambda item: item.location[0])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item):
        self.outcomes = set()
        began = self.coverage.begin(item.nodeid)
        if (yield).excinfo:
            self.outcomes.add("unfinished")
        if began:
            self.coverage.end(next((each for each in ("unfinished", "failed", "skipped") if each in self.outcomes), "passed"))

    def pytest_runtest_logreport(self, report):
        self.outcomes.add(report.outcome)


class Recorder(object):
    def __init__(self, report):
        self.report = report
        self.tests = {}
        self.started = False

    def pytest_sessionstart(self):
        self.started = True

    def pytest_collectstart(self, collector):
        """Importing the other test files can take far longer than the tests that are asked for."""
        is_file = isinstance(collector, pytest.Module) and not collector.nodeid.endswith("__init__.py")
        names_tests = any("::" in arg for arg in collector.config.args)
        is_wanted = any(test.startswith(collector.nodeid + "::") for test in self.report.only)
        if is_file and not names_tests and not is_wanted and self.report.may_narrow():
            collector.collect = list
            self.report.narrowed = True

    # Under xdist only the workers collect, so nothing is narrowed.
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config, items):
        if self.report.narrow(item.nodeid for item in items):
            config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in self.report.only])
            items[:] = [item for item in items if item.nodeid in self.report.only]

    def pytest_collectreport(self, report):
        if not report.passed:
            self.note(report, load=True)

    def pytest_runtest_logreport(self, report):
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            self.note(report, load=False)

    def pytest_unconfigure(self):
        if self.started:
            self.report.send()

    def note(self, report, load):
        """A test has a report for each phase and each subtest. The first failure counts, or else the last report."""
        if report.nodeid not in self.tests:
            self.tests[report.nodeid] = {"id": report.nodeid or "."}
            self.report.tests.append(self.tests[report.nodeid])
        test = self.tests[report.nodeid]
        if test.get("status") == "failed":
            return
        test["status"] = report.outcome
        if report.failed:
            printed = "\n".join(text for _, text in report.sections)
            test.update(load=load, trace=trace_of(report), printed=printed)


def trace_of(report):
    """Under --tb=no or --tb=line, the text has no places."""
    crash = getattr(report.longrepr, "reprcrash", None)
    style = getattr(getattr(report.longrepr, "reprtraceback", None), "style", None)
    place = "\n%s:%d: " % (crash.path, crash.lineno) if crash and style in ("no", "line") else ""
    return getattr(report, "longreprtext", "") + place
