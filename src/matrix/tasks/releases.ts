import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { UsageError } from "../../core/errors.js";
import { parseChecked, readText } from "../json-file.js";

const RELEASES_FILE = "releases.json";

// None of these may pass for an option of pip's, or for a path.
const word = z.string().regex(/^\w[\w.+-]*$/, "use letters, digits, dots and dashes");
const releaseSchema = z.strictObject({
  package: word,
  version: word,
  /** The versions of Python that it runs on, the best first. */
  python: z.array(z.string().regex(/^3\.\d+$/, 'use a version such as "3.12"')).min(1),
  /** What its tests need, without the package itself. */
  requirements: z.array(z.string().regex(/^\w/, "use a requirement such as pytest==8.3.4")),
  /** What follows `python` in a command that runs tests. */
  runner: z.array(z.string()).min(1),
  /** What follows the runner for SWE-smith's bugs. */
  suite: z.array(z.string()).default([]),
});

/** A package's source release on PyPI, and how its tests are run. */
export type Release = z.infer<typeof releaseSchema>;

const MARSHMALLOW = { python: ["3.11", "3.12", "3.10", "3.13"], runner: ["-m", "pytest", "-q"] };
const MARSHMALLOW_NEEDS = ["pytest==8.3.4", "marshmallow==3.24.1"];
const OLD_PYTHONS = ["3.9", "3.8"];

const django = (version: string): Release => ({
  package: "Django",
  version,
  python: OLD_PYTHONS,
  requirements: ["asgiref==3.8.1", "pytz==2024.2", "sqlparse==0.5.3"],
  runner: ["tests/runtests.py", "--parallel=1"],
  suite: [],
});

const sympy = (version: string): Release => ({
  package: "sympy",
  version,
  python: OLD_PYTHONS,
  // Old releases import pytest as `py.test`, which pytest 7.2 dropped.
  requirements: ["mpmath==1.3.0", "pytest==6.2.5"],
  runner: ["-m", "pytest", "-q", "--disable-warnings", "-m", "not slow"],
  suite: [],
});

/** By SWE-smith's name for a repository, or by the `release` of a SWE-bench task. */
const KNOWN: Readonly<Record<string, Release>> = {
  "marshmallow-code__apispec.8b421526": {
    ...MARSHMALLOW,
    package: "apispec",
    version: "6.8.1",
    requirements: [...MARSHMALLOW_NEEDS, "pyyaml==6.0.2", "openapi-spec-validator==0.7.1"],
    suite: ["tests"],
  },
  "marshmallow-code__webargs.dbde72fe": {
    ...MARSHMALLOW,
    package: "webargs",
    version: "8.6.0",
    requirements: [...MARSHMALLOW_NEEDS, "flask==3.1.0", "bottle==0.13.2", "django==5.1.4", "webtest==3.0.2"],
    // Each of the other files needs a web framework of its own.
    suite: ["tests/test_core.py"],
  },
  ...Object.fromEntries(
    [...["3.2", "4.0"].map(django), ...["1.6", "1.7", "1.9"].map(sympy)].map((each) => [releaseName(each), each]),
  ),
};

export function releaseName(release: Release): string {
  return `${release.package}-${release.version}`;
}

/** Looks a release up among curb's own, and those that are listed beside the set at `path`. */
export function releasesFor(path: string): (key: string) => Release {
  const file = join(dirname(path), RELEASES_FILE);
  const listed = existsSync(file)
    ? parseChecked(readText(file), file, z.record(z.string(), releaseSchema), "see docs/bench.md for the format")
    : {};
  const releases = new Map(Object.entries({ ...KNOWN, ...listed }));
  return (key) => {
    const release = releases.get(key);
    if (release) return release;
    throw new UsageError(`${path} has tasks of ${JSON.stringify(key)}, an unknown release: describe it in ${file}.`);
  };
}
