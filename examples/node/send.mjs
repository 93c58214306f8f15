// Sends a file to Pagebox and prints its document: node send.mjs FILE [ENDPOINT] [KEY_FILE]
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Dealer } from "zeromq";

const [file, endpoint = "tcp://127.0.0.1:7243", keyFile] = process.argv.slice(2);
const MAX_SILENCES = 60;

const socket = new Dealer({ receiveTimeout: 2000, linger: 1000 });
if (keyFile) {
  const key = JSON.parse(readFileSync(keyFile));
  Object.assign(socket, { curveServerKey: key.server, curvePublicKey: key.public, curveSecretKey: key.secret });
}
socket.connect(endpoint);

const id = randomUUID();
const send = (op, keys, ...frames) => socket.send([JSON.stringify({ v: 1, op, id, ...keys }), ...frames]);
const submit = () => send("parse", { options: {} }, readFileSync(file));

async function receive() {
  try {
    return JSON.parse((await socket.receive())[0]);
  } catch (error) {
    if (error.code !== "EAGAIN") throw error;
    return null;
  }
}

const pages = [];
let last = -1;
let silences = 0;
await submit();
for (;;) {
  const reply = await receive();
  silences = reply ? 0 : silences + 1;
  if (!reply) {
    // The box may have restarted. Asking again is always safe.
    if (silences > MAX_SILENCES) throw new Error(`no answer from ${endpoint}`);
    await send("resume", { after: last });
    await send("status"); // this is answered even while a slow page is being read
  } else if (reply.code === "unknown_job" || reply.code === "busy") {
    await sleep(1000 * (reply.retry_after ?? 0));
    await submit();
  } else if (reply.event === "error") {
    console.error(`${reply.code}: ${reply.message}`);
    process.exitCode = 1;
    if (reply.seq !== null) await send("ack");
    break;
  } else if (reply.seq === last + 1) {
    last = reply.seq;
    if (reply.event === "page") pages.push(reply.page);
    if (reply.event === "done") {
      const { v, id, seq, event, ...summary } = reply;
      console.log(JSON.stringify({ schema: 1, pages, ...summary }));
      await send("ack");
      break;
    }
  }
}
socket.close();
