// Times `nextId` against other packages: `npm run build`, then `node bench/peers.js`.

const { randomUUID } = require("node:crypto");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const { Snowflake } = require("@sapphire/snowflake");

const { Generator } = require("..");

const ROUNDS = 41;
const CALLS = 100_000;

const store = fs.mkdtempSync(path.join(os.tmpdir(), "floeid-"));
// With 20 sequence bits no tick fills up, so no call waits.
const ids = new Generator({ store, layout: "time=41,node=2,sequence=20" });
const sapphire = new Snowflake(1767225600000n);

// Each contender has its own loop, so that the JIT can inline its call. Results are stored, so that it can't drop the
// call.
const contenders = {
  "floeid nextId": (kept) => { for (let call = 0; call < CALLS; call++) kept[call & 63] = ids.nextId(); },
  "floeid nextString": (kept) => { for (let call = 0; call < CALLS; call++) kept[call & 63] = ids.nextString(); },
  "@sapphire/snowflake": (kept) => { for (let call = 0; call < CALLS; call++) kept[call & 63] = sapphire.generate(); },
  "crypto.randomUUID": (kept) => { for (let call = 0; call < CALLS; call++) kept[call & 63] = randomUUID(); },
};

function nanosecondsEach(loop) {
  const start = process.hrtime.bigint();
  loop([]);
  return Number(process.hrtime.bigint() - start) / CALLS;
}

const median = (values) => values.sort((one, other) => one - other)[values.length >> 1];
const rounds = Array.from({ length: ROUNDS }, () => Object.values(contenders).map(nanosecondsEach));
console.log(`${"".padEnd(22)}${"ns an ID".padStart(12)}${"nextId / it".padStart(14)}`);
Object.keys(contenders).forEach((name, index) => {
  const cost = median(rounds.map((costs) => costs[index]));
  const ratio = median(rounds.map((costs) => costs[0] / costs[index]));
  console.log(`${name.padEnd(22)}${cost.toFixed(1).padStart(12)}${ratio.toFixed(2).padStart(14)}`);
});
ids.close();
fs.rmSync(store, { recursive: true });
