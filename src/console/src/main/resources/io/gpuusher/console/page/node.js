// The node view: a node's facts, its GPUs and their links, and which pod holds which GPU.
import { badge, empty, h, podLink, table } from "./dom.js";
import { idleness } from "./capacity.js";
import { crashList } from "./crash.js";
import { deviceTable } from "./devices.js";
import { diagram } from "./diagram.js";
import { cells, tally } from "./fleet.js";
import { count, number } from "./words.js";

/**
 * Returns the node's GPUs with their states. A GPU without a known holder gets a state only if the node's
 * counts leave just one possibility.
 */
function gpusOf(node) {
  const accounted = node.pods.every((pod) => pod.devices.length >= pod.gpus);
  const unnamedFaults = node.unhealthy > node.devices.filter((device) => !device.healthy).length;
  const states = [node.free && "free", node.stranded && "stranded", unnamedFaults && "unhealthy"].filter(Boolean);
  const unclaimed = accounted && states.length === 1 ? states[0] : accounted ? "state unknown" : "holder unknown";
  const size = Math.max(node.topology?.links.length ?? 0, ...node.devices.map((device) => device.index + 1));
  return Array.from({ length: size }, (_, index) => {
    const device = node.devices.find((each) => each.index === index) ?? { index, healthy: true };
    const state = !device.healthy ? "unhealthy" : device.pod || device.claim ? "held" : unclaimed;
    return { ...device, state, numa: node.topology?.numa[index] ?? null };
  });
}

function facts(node) {
  const entries = [
    ["Model", node.model], ["Capability", node.capability], ["GPU memory", node.memory],
    ["Driver", node.driver], ["CUDA", node.cuda], ["Clique", node.clique ?? "none"],
    ["Free CPU", `${number(node.freeCpuMilli / 1000)} cores`],
    ["Free memory", `${number(Math.floor(node.freeMemoryBytes / 2 ** 30))} GiB`],
    ...node.resources.map((each) =>
      [each.name, `${each.free} of ${each.offered} unallocated${each.sharing === "none" ? "" : ` (${each.sharing})`}`]),
  ];
  return h("dl", { class: "card facts" },
    entries.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value || "unknown"))));
}

const warnings = (node) => [
  node.closed && badge(node.problem && node.closed !== "tainted" ? "error" : "warning", `Takes no GPU pod: ${node.problem || node.closed}`),
  node.usualBranch && badge("warning", `Odd driver: this model usually runs ${node.usualBranch}`),
  node.findings.map((finding) => badge("note", finding)),
];

const matrix = ({ links }) =>
  h("details", { class: "matrix" }, h("summary", {}, "Link matrix"),
    table(["", ...links.map((_, at) => `GPU ${at}`)], links.map((row, at) => [`GPU ${at}`, ...row])));

function hardware(node) {
  const gpus = gpusOf(node);
  return h("section", { class: "card" }, h("h2", {}, "GPUs and links"),
    gpus.length > 0 && h("div", { class: "scroll" }, diagram(gpus, node.topology?.links ?? [])),
    node.topology?.links.length > 2 && h("p", { class: "quiet" }, "Two GPUs use NVLink if they share a bar above; otherwise the nearest bar below that has both."),
    node.topology ? matrix(node.topology) : empty("The links are unknown. The agent reports them."),
    node.devices.length > 0 && deviceTable(node.devices));
}

function stateOf({ crash, idle, phase }) {
  if (crash) return badge("error", `${crash.state}: ${crash.cause}`);
  return idle ? badge("warning", `${count(idle.gpus, "GPU")} idle: ${idleness(idle)}`) : phase;
}

const pods = (node) =>
  h("section", { class: "card" }, h("h2", {}, "GPU pods"),
    node.pods.length === 0
      ? empty("None.")
      : table(["Pod", "GPUs", "Which", "State"], node.pods.map((pod) =>
          [podLink(pod.name), pod.gpus, pod.devices.join(", ") || "not reported", stateOf(pod)])));

export const node = {
  tab: "fleet",
  tellsAge: true,
  title: ({ path }) => path[1],
  source: ({ path }) => `api/nodes/${path[1]}`,
  render: (data) => [
    h("div", { class: "heading" }, h("h1", {}, data.name), cells(data), h("span", { class: "quiet" }, tally(data)), warnings(data)),
    crashList(data.crashes),
    facts(data),
    hardware(data),
    pods(data),
  ],
};
