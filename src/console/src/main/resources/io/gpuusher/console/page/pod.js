// The view of one pod: why it waits or crashes, which GPUs it holds, and the report of `usher explain`.
import { badge, h, nodeLink } from "./dom.js";
import { crashNote } from "./crash.js";
import { deviceTable } from "./devices.js";
import { idleness } from "./capacity.js";
import { report } from "./report.js";
import { whyWaiting } from "./waiting.js";
import { count } from "./words.js";

/** A placed pod cannot go elsewhere, so its report shows only its own node. */
const placed = (data) => [
  data.crash && h("section", { class: "card finding error", id: "crash" }, crashNote(data.crash)),
  h("section", { class: "card" }, report({ ...data.report, groups: data.report.groups.filter((group) => group.nodes.includes(data.node)), moreNodes: 0 })),
  data.devices.length > 0 && h("section", { class: "card", id: "devices" }, h("h2", {}, "Its GPUs"), deviceTable(data.devices)),
];

export const pod = {
  tab: "waiting",
  tellsAge: true,
  title: ({ path }) => path.slice(1).join("/"),
  source: ({ path }) => `api/pods/${path[1]}/${path[2]}`,
  render: (data) => [
    h("div", { class: "heading" }, h("h1", {}, data.name),
      h("span", { class: "quiet" }, data.gpus > 0 && [count(data.gpus, "GPU"), " · "], data.node ? ["on ", nodeLink(data.node)] : "no node yet"),
      data.idle && badge("warning", `${count(data.idle.gpus, "GPU")} idle: ${idleness(data.idle)}`)),
    data.node ? placed(data) : h("section", { class: "card" }, whyWaiting(data)),
  ],
};
