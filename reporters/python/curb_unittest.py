"""Makes unittest's runner report to curb. sitecustomize.py loads it once a program has imported unittest."""

import sys
import unittest

from curb_report import open_report


def install():
    plain_run = unittest.TextTestRunner.run

    def run(runner, suite):
        report = open_report("unittest")
        if not report:
            return plain_run(runner, suite)
        try:
            if report.narrow(test.id() for test in tests_in(suite)):
                keep_only(suite, report.only)
            runner._makeResult = recording(runner._makeResult, report.tests)
            return plain_run(runner, suite)
        finally:
            del runner._makeResult
            report.send()

    unittest.TextTestRunner.run = run
    if "curb_coverage" in sys.modules:
        install_coverage(sys.modules["curb_coverage"])


def install_coverage(coverage):
    run_suite, run_case = unittest.TextTestRunner.run, unittest.TestCase.run

    def run_reordered(runner, suite):
        # The passing tests do the narrowing, so `-f` must not stop the run.
        runner.failfast = False
        tests = tests_in(suite)
        if len(tests) == suite.countTestCases():
            suite = unittest.TestSuite(coverage.failing_first(tests, lambda test: test.id(), type))
        return run_suite(runner, suite)

    def run_recorded(case, result=None):
        def problems():
            return len(getattr(result, "failures", ())) + len(getattr(result, "errors", ()))

        if not coverage.begin(case.id()):
            return run_case(case, result)
        before, outcome = problems(), "unfinished"
        try:
            returned = run_case(case, result)
            outcome = "failed" if problems() > before else "passed"
            return returned
        finally:
            coverage.end(outcome)

    unittest.TextTestRunner.run, unittest.TestCase.run = run_reordered, run_recorded


def tests_in(suite):
    """The tests of plain suites. Any other kind of suite is left whole."""
    if type(suite) is unittest.TestSuite:
        return [test for child in suite for test in tests_in(child)]
    return [suite] if isinstance(suite, unittest.TestCase) else []


def keep_only(suite, ids):
    if type(suite) is unittest.TestSuite:
        suite._tests = [child for child in suite if not isinstance(child, unittest.TestCase) or child.id() in ids]
        for child in suite:
            keep_only(child, ids)


def recording(make_result, tests):
    def make():
        result = make_result()
        Recorder(result, tests)
        return result

    return make


class Recorder(object):
    """Listens to a result. A subtest goes by its test's id, since its parameters may differ from run to run."""

    def __init__(self, result, tests):
        self.result = result
        self.tests = tests
        self.current = {}
        self.listen("startTest", self.start)
        self.listen("addSubTest", self.add_subtest)
        self.listen("addError", lambda test, *_: self.fail(self.entry(test), result.errors))
        self.listen("addFailure", lambda test, *_: self.fail(self.entry(test), result.failures))
        self.listen("addUnexpectedSuccess", lambda test: self.fail(self.entry(test), []))
        self.listen("addSkip", self.skip)
        self.listen("addExpectedFailure", self.skip)

    def listen(self, name, listener):
        method = getattr(self.result, name)

        def both(*args):
            method(*args)
            listener(*args)

        setattr(self.result, name, both)

    def start(self, test):
        self.current = {"id": test.id(), "status": "passed"}
        self.tests.append(self.current)

    def entry(self, test):
        """The failure of a class's or a module's fixture comes with no start."""
        if self.current.get("id") != test.id():
            self.start(test)
        return self.current

    def subtest_entry(self, subtest):
        name = subtest.test_case.id()
        self.tests.append({"id": name, "status": "passed", "subtest": subtest.id()[len(name):]})
        return self.tests[-1]

    def add_subtest(self, test, subtest, error):
        entry = self.subtest_entry(subtest)
        if error:
            self.fail(entry, self.result.failures if issubclass(error[0], test.failureException) else self.result.errors)

    def skip(self, test, *_):
        entry = self.subtest_entry(test) if hasattr(test, "test_case") and hasattr(test, "params") else self.entry(test)
        if entry["status"] != "failed":
            entry["status"] = "skipped"

    def fail(self, entry, told):
        if entry["status"] != "failed":
            entry.update(status="failed", trace=str(told[-1][1]) if told else "")
