import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { createTwoFilesPatch } from "diff";
import { tempFolder } from "../support/workspace.js";

export const AREA = "def area(w, h):\n    # In any unit.\n    return w * h\n\n\ndef double(n):\n    return n * 2\n";
export const TEST_AREA = `import unittest

from shapes import area, double


class Area(unittest.TestCase):
    def test_area(self):
        self.assertEqual(area(2, 3), 6)


class Double(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(2), 4)
`;

const BACKEND = `import os

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    os.mkdir(os.path.join(folder, "shapes-1.0.dist-info"))
    with open(os.path.join(folder, "shapes-1.0.dist-info", "METADATA"), "w") as file:
        file.write("Metadata-Version: 2.1\\nName: shapes\\nVersion: 1.0\\n")
    return "shapes-1.0.dist-info"
`;

/** A made-up package's release and the wheel that it needs, in a folder that pip takes for its only index. */
export function localIndex() {
  const index = tempFolder({
    "shapes-1.0/pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "shapes-1.0/backend.py": BACKEND,
    "shapes-1.0/CHANGELOG.rst": "area multiplies.\n",
    "shapes-1.0/docs/area.txt": "area multiplies.\n",
    "shapes-1.0/src/shapes/__init__.py":
      'import importlib.metadata, ruler\nfrom .area import *\n\nimportlib.metadata.version("shapes")\n',
    "shapes-1.0/src/shapes/area.py": AREA,
    "shapes-1.0/tests/__init__.py": "",
    "shapes-1.0/tests/test_area.py": TEST_AREA,
    "ruler.py": "def main():\n    print('30 cm')\n",
    "ruler-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: ruler\nVersion: 1.0\n",
    "ruler-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "ruler-1.0.dist-info/entry_points.txt": "[console_scripts]\nruler = ruler:main\n",
    "ruler-1.0.dist-info/RECORD": "",
  });
  const run = (...words) => execFileSync(words[0], words.slice(1), { cwd: index, encoding: "utf8" }).trim();
  run("tar", "-czf", "shapes-1.0.tar.gz", "shapes-1.0");
  run("python3", "-m", "zipfile", "-c", "ruler-1.0-py3-none-any.whl", "ruler.py", "ruler-1.0.dist-info");
  rmSync(join(index, "shapes-1.0"), { recursive: true });
  const release = {
    package: "shapes",
    version: "1.0",
    python: [run("python3", "-c", "import sys; print('%d.%d' % sys.version_info[:2])")],
    requirements: ["ruler==1.0"],
    runner: ["-m", "unittest"],
  };
  return { release, env: { PIP_NO_INDEX: "1", PIP_FIND_LINKS: index, PIP_CONFIG_FILE: devNull } };
}

export function patchOf(before, after, path = "src/shapes/area.py") {
  return `diff --git a/${path} b/${path}\n${createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after).replace(/^=+\n/m, "")}`;
}

export const bug = (name, text, fields = {}) => ({
  instance_id: `me__shapes.abc.${name}`,
  bug_patch: patchOf(AREA, text),
  hunks: 1,
  failing_test_files: ["tests/test_area.py"],
  ...fields,
});

/** A repository. `commit` writes the files first, and deletes those that are null. */
export function repository() {
  const root = tempFolder();
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
      cwd: root,
      env,
      encoding: "utf8",
    }).trim();
  const write = (files) => {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      if (content === null) rmSync(join(root, name));
      else writeFileSync(join(root, name), content);
    }
  };
  const commit = (message, files) => {
    write(files);
    git("add", "--all");
    git("commit", "--quiet", "--message", message);
    return git("rev-parse", "HEAD").slice(0, 10);
  };
  git("init", "--quiet", "--initial-branch=main");
  return { root, git, write, commit };
}
