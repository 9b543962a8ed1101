// Loads a trace into Perfetto's trace processor, and prints the rows of each query as a line of
// JSON. Usage: node trace_processor.mjs TRACE QUERY... A query gives one column, of JSON text.
// KP_PERFETTO_UI is a folder of Perfetto's user interface, which has the processor as WebAssembly.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInThisContext } from "node:vm";

const folder = process.env.KP_PERFETTO_UI;

// Numbers of trace_processor.proto.
const [APPEND, FINALIZE, QUERY] = [1, 2, 3];
const [METHOD, TRACE_DATA, QUERY_ARGUMENTS, APPEND_RESULT, QUERY_RESULT] = [2, 101, 103, 201, 203];
const [ERROR, BATCH, STRING_CELLS] = [2, 3, 5];

const varint = (number) => (number < 128 ? [number] : [(number & 127) | 128, ...varint(number >>> 7)]);
const field = (number, bytes) =>
  Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);

/** The contents of the nested fields `number, ...deeper` of a protobuf message. */
function fieldsAt(message, number, ...deeper) {
  const found = [];
  let at = 0;
  const next = () => {
    let value = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) value += ((byte = message[at++]) & 127) * scale;
    return value;
  };
  while (at < message.length) {
    const tag = next();
    const value = tag % 8 === 1 ? 8 : next();
    if (tag % 8 === 0) continue;
    if (tag >>> 3 === number) found.push(message.subarray(at, at + value));
    at += value;
  }
  return deeper.length > 0 ? found.flatMap((inner) => fieldsAt(inner, ...deeper)) : found;
}

// The engine is a web worker, which loads its WebAssembly by request and talks through a port.
Object.assign(globalThis, {
  self: globalThis,
  location: { href: "" },
  importScripts() {},
  XMLHttpRequest: class {
    open(_method, name) {
      this.response = readFileSync(join(folder, name));
    }
    send() {}
  },
});
runInThisContext(readFileSync(join(folder, "engine_bundle.js"), "utf8"));
await new Promise((started) => setTimeout(started));
const replies = [];
const port = { postMessage: (bytes) => replies.push(bytes) };
globalThis.onmessage({ data: port });

function request(method, ...fields) {
  port.onmessage({ data: field(1, Buffer.concat([Buffer.from([METHOD * 8, method]), ...fields])) });
  const reply = Buffer.concat(replies.splice(0));
  for (const result of [APPEND_RESULT, QUERY_RESULT]) {
    const error = fieldsAt(reply, 1, result, ERROR).join("");
    if (error) throw new Error(error);
  }
  return reply;
}

const [trace, ...queries] = process.argv.slice(2);
request(APPEND, field(TRACE_DATA, readFileSync(trace)));
request(FINALIZE);
for (const query of queries) {
  const reply = request(QUERY, field(QUERY_ARGUMENTS, field(1, Buffer.from(query))));
  const rows = fieldsAt(reply, 1, QUERY_RESULT, BATCH, STRING_CELLS).join("").split("\0");
  console.log(`[${rows.slice(0, -1).join(",")}]`);
}
