// Helpers for reaching the test servers, and for running programs. `scripts/check-bindings` runs these tests.

const assert = require("node:assert/strict");
const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { setTimeout } = require("node:timers/promises");

const PACKAGE = path.join(__dirname, "..");
const COMMAND = process.env.FLOEID_TEST_COMMAND ?? path.join(PACKAGE, "../../target/debug/floeid");

/** A variable that `scripts/servers` sets. Without it the test fails under CI=true, and is skipped elsewhere. */
function setting(t, name) {
  if (!process.env[name]) {
    assert.notEqual(process.env.CI, "true", `${name} isn't set`);
    t.skip(`${name} isn't set; use \`scripts/servers run\``);
  }
  return process.env[name];
}

/** A temporary folder in which `floeid` is installed. */
function folder(t) {
  const made = fs.mkdtempSync(path.join(os.tmpdir(), "floeid-"));
  fs.mkdirSync(path.join(made, "node_modules"));
  fs.symlinkSync(PACKAGE, path.join(made, "node_modules/floeid"));
  t.after(() => fs.rmSync(made, { recursive: true, maxRetries: 5 }));
  return made;
}

/** Runs source as a program of its own. One that doesn't end by itself fails the test. */
function run(where, source, name = "program.js") {
  fs.writeFileSync(path.join(where, name), source);
  const done = spawnSync(process.execPath, [name], { cwd: where, encoding: "utf8", timeout: 60_000 });
  assert.equal(done.status, 0, done.stderr);
  return done.stdout;
}

function nodeStates(store, service = "default") {
  const listing = execFileSync(COMMAND, ["nodes", "--json", "--store", store, "--service", service], { env: {} });
  return JSON.parse(listing).nodes.map((node) => node.state);
}

async function eventually(attempt) {
  const deadline = Date.now() + 60_000;
  while (!attempt()) {
    assert.ok(Date.now() < deadline, "it never happened");
    await setTimeout(20);
  }
}

module.exports = { eventually, folder, nodeStates, run, setting };
