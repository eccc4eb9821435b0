// The events view: a live list of the newest pod and node events.
import { address, badge, empty, filterBox, h, nodeLink, podLink, table } from "./dom.js";
import { clock, count, duration, matches } from "./words.js";

/** How many events are shown, which is as many as a replica keeps for the console. */
const KEPT = 200;

const gpus = (data) => count(data.gpus, "GPU");

function changes({ change, before, after }) {
  if (!before || !after) return [change, (after ?? before)?.model];
  return Object.keys({ ...before, ...after })
    .filter((key) => before[key] !== after[key])
    .map((key) => `${key}: ${before[key] ?? "unknown"} → ${after[key] ?? "unknown"}`);
}

/** For each event type, the tone of its badge and a function that gives the parts of its line. */
const TYPES = new Map([
  ["pod.observed", ["note", (data) => [gpus(data), data.mutated === false && "slipped past the webhook"]]],
  ["pod.unschedulable", ["warning", (data) => [gpus(data), ...data.reasons.map((reason) => reason.message)]]],
  ["pod.placed", ["good", (data) => [[gpus(data), " on ", nodeLink(data.node)], data.model]]],
  ["pod.allocated", ["good", (data) => [`GPU ${data.devices.map((device) => device.index).join(", ")}`]]],
  ["pod.released", ["note", (data) => [data.outcome, `${duration(data.gpuSeconds)} of GPU time`]]],
  ["pod.failed", ["note", (data) => [data.cause, data.node, data.message]]],
  ["pod.cancelled", ["note", (data) => [gpus(data), data.resource, `deleted unplaced at ${clock(data.cancelledAt)}`]]],
  ["node.changed", ["note", changes]],
  ["stream.gap", ["error", (data) => [data.message ?? data.cause]]],
  ["stream.snapshot", ["note", (data) => [`part ${data.part}`, `${count(data.pods.length, "pod")} with GPUs`]]],
]);

function line({ type, time, data }) {
  const name = type.replace(/^io\.gpuusher\.|\.v\d+$/g, "");
  const [tone, parts] = TYPES.get(name) ?? ["note", () => []];
  return [
    h("time", { datetime: time, title: time }, clock(time)),
    badge(tone, name),
    data.pod ? podLink(`${data.pod.namespace}/${data.pod.name}`) : data.node && nodeLink(data.node),
    parts(data).filter(Boolean).map((part, at) => [at > 0 && " · ", part]),
  ];
}

export const events = {
  tab: "events",
  title: () => "Events",
  source: () => "api/events",
  render(all, { query }) {
    const shown = all.map(line).filter((cells) => matches(query.q, ...cells.map((cell) => h("td", {}, cell).textContent)));
    return [
      h("div", { class: "toolbar" }, h("h1", {}, "Events"), filterBox("Filter events", query.q),
        h("a", { class: "button", href: address(["events"], { q: query.q, paused: !query.paused }) }, query.paused ? "Resume" : "Pause")),
      shown.length === 0
        ? empty(all.length ? "No recent event matches." : "No event yet.")
        : h("section", { class: "card events" }, table(["Time", "Type", "Subject", "What"], shown)),
      all.length >= KEPT && empty(`Lines before ${clock(all.at(-1).time)} have been dropped: usher events reads them from Kafka.`),
    ];
  },
};
