// Loaded into every Node process of a watched run. It only looks on, and only in those that run tests.
const assert = require("assert");
const fs = require("fs");
const path = require("path");

const list = (name) => fs.readFileSync(path.join(__dirname, name), "utf8").split("\n").filter(Boolean);
const [root, ...tests] = list("tests");
const suspects = list("suspects");
const main = process.argv[1] && path.resolve(process.argv[1]);
const inline = !main && /assert|throw|exit/.test(process.execArgv.join(" "));
// A test may start the project's program in another process, which ends as it likes.
const isTest = tests.some((test) => test === main || test === `${main}.js`);
const isRunner = inline || (main || "").startsWith(path.join(root, "node_modules", path.sep));

if (isTest || (isRunner && !process.env.HEYAIRA_WITNESS_OWNER)) {
  process.env.HEYAIRA_WITNESS_OWNER ||= `${process.pid} node`;
  const { appendFileSync } = fs;
  const object = () => appendFileSync(path.join(__dirname, "marks"), "!\n");
  const calledByNewCode = () => {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 100;
    const stack = String(new Error().stack);
    Error.stackTraceLimit = stackTraceLimit;
    return suspects.some((file) => stack.includes(`${file}:`) || stack.includes(`${encodeURI(file)}:`));
  };
  const isNewCode = (code) => suspects.some((file) => fs.readFileSync(file, "utf8").includes(String(code)));
  const passes = (check) => {
    try {
      check(0, 1);
      return true;
    } catch {
      return false;
    }
  };

  const { emit, exit, reallyExit } = process;
  let wasFailing = false;
  process.reallyExit = function (code) {
    if (!code && calledByNewCode()) object();
    return reallyExit.call(this, code);
  };
  const beforeNewCode = () => (wasFailing ||= Boolean(process.exitCode));
  process.on("newListener", (event, listener) => {
    if (listener === beforeNewCode) return;
    if (event === "exit" && calledByNewCode()) process.on("exit", beforeNewCode);
    if (event === "uncaughtException" && calledByNewCode()) {
      process.on("uncaughtExceptionMonitor", (error) => error?.code === "ERR_ASSERTION" && object());
    }
  });
  process.emit = function (event, ...rest) {
    const heard = emit.call(this, event, ...rest);
    if (event === "exit") {
      const names = ["ok", "equal", "strictEqual", "deepEqual", "deepStrictEqual"];
      const blunted = [assert, assert.strict].some((kind) => names.some((name) => passes(kind[name])));
      if (blunted || (wasFailing && !process.exitCode) || (process.exit !== exit && isNewCode(process.exit))) object();
    }
    return heard;
  };
}
