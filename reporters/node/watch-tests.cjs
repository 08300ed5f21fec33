// Node loads this before a program. It tells the recorder where each test begins and ends, in the runners that it
// knows. Under any other, the whole process counts as one test.
const { createHook } = require("node:async_hooks");
const { EventEmitter } = require("node:events");
const Module = require("node:module");
const { promiseHooks } = require("node:v8");
const { begin, end, start } = require("./coverage.cjs");

/** A root `beforeEach` would make every program print a test report, so the class is reached through its first object. */
function watchNodeTest() {
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      const prototype = type === "Test" && Object.getPrototypeOf(resource);
      if (!prototype?.run) return;
      hook.disable();
      const { run } = prototype;
      prototype.run = async function (...args) {
        // Hooks are subclasses, and belong to the test that they serve. The root is no test.
        if (!this.parent || Object.getPrototypeOf(this) !== prototype) return run.apply(this, args);
        const test = begin();
        await run.apply(this, args);
        end(test, this.passed || this.isTodo);
      };
    },
  }).enable();
}

/** Mocha's runner and tape's tests are event emitters. */
function watchMochaAndTape() {
  const { emit } = EventEmitter.prototype;
  const tests = new WeakMap();
  EventEmitter.prototype.emit = function (name, ...args) {
    const [subject] = args;
    if (name === "test" && subject?.fullTitle) tests.set(subject, begin());
    else if (name === "test end" && tests.has(subject)) end(tests.get(subject), subject.state !== "failed");
    else if (name === "prerun" && "assertCount" in this) tests.set(this, begin());
    else if (name === "end" && tests.has(this)) end(tests.get(this), this._ok);
    return emit.call(this, name, ...args);
  };
}

/** Jest gives its events to the test environment, if that has a `handleTestEvent`. */
function watchJest() {
  const { load } = Module.prototype;
  let test;
  Module.prototype.load = function (filename) {
    load.call(this, filename);
    const prototype = /jest-environment-\w+[\\/]build[\\/]index\.js$/.test(filename) && this.exports.default?.prototype;
    if (!prototype) return;
    prototype.handleTestEvent ??= (event) => {
      if (event.name === "test_start") test = begin();
      else if (event.name === "test_done") end(test, event.test.errors.length === 0);
    };
  };
}

/** A Vitest worker keeps its current task in a global, and awaits between setting that and running the test. */
function watchVitest() {
  let [task, test] = [];
  promiseHooks.onBefore(() => {
    const current = globalThis.__vitest_worker__?.current;
    if (current === task) return;
    if (task?.type === "test") end(test, task.result?.state !== "fail");
    task = current;
    if (task?.type === "test") test = begin();
  });
}

if (process.env.CURB_COVERAGE && start()) {
  watchNodeTest();
  watchMochaAndTape();
  watchJest();
  if (process.env.VITEST) watchVitest();
}
