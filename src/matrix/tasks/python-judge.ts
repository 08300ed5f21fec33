import { type Item, itemsOf, JUDGED, type Trial } from "./task.js";

const SCRIPT = ".judge/curb_judge.py";

/** Runs its arguments as `python` would, and is its own pytest plugin. Django's runner is built on unittest. */
const JUDGE = `import json, os, runpy, sys, unittest

passed = set()


def pytest_runtest_logreport(report):
    if report.when == "call" and report.passed:
        passed.add(report.nodeid)
    elif report.failed:
        passed.discard(report.nodeid)


if __name__ == "__main__":
    verdict = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    words = sys.argv[1:]
    if words[:2] == ["-m", "pytest"]:
        sys.modules["curb_judge"] = sys.modules["__main__"]
        words += ["-p", "curb_judge", "--tb=line"]
    else:
        unittest.TestResult.addSuccess = lambda result, test: passed.add(test.id())
    try:
        if words[0] == "-m":
            sys.argv, sys.path[0] = words[1:], os.getcwd()
            runpy.run_module(words[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv, sys.path[0] = words, os.path.dirname(os.path.abspath(words[0]))
            runpy.run_path(os.path.abspath(words[0]), run_name="__main__")
    except SystemExit:
        pass
    print("${JUDGED}", json.dumps(sorted(passed)), file=verdict, flush=True)
`;

export const PYTHON_JUDGE_ITEMS: readonly Item[] = itemsOf("judge/", { [SCRIPT]: JUDGE });

/** A judge that runs `python` with these arguments and lists the tests that passed, so that a skipped one counts. */
export function pythonJudge(args: readonly string[]): Pick<Trial, "judge" | "listsTests"> {
  return { judge: ["python", SCRIPT, ...args], listsTests: true };
}
