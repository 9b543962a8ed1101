// Opens a trace with the engine of Chrome DevTools' Performance panel, and prints how long it
// takes an event to be. Usage: node open_trace.mjs TRACE NAME. NODE_PATH must hold the engine.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

let entry;
try {
  entry = createRequire(import.meta.url).resolve("@paulirish/trace_engine");
} catch {
  console.error("@paulirish/trace_engine is not in NODE_PATH");
  process.exit(77);
}
globalThis.DOMRect ??= class {};
const engine = await import(entry);

const [file, name] = process.argv.slice(2);
const model = engine.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(file, "utf8")));
for (const owner of model.parsedTrace().data.Renderer.processes.values()) {
  for (const thread of owner.threads.values()) {
    for (const event of thread.entries.filter((it) => it.name === name)) {
      console.log(`${engine.Helpers.Timing.eventTimingsMilliSeconds(event).duration} ms`);
    }
  }
}
