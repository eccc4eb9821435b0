// Renders the table of single GPUs on the pages of a node and of a pod.
import { badge, h, podLink, table } from "./dom.js";
import { gib, since } from "./words.js";

const holder = (device) =>
  device.pod ? podLink(device.pod) : device.claim ? ["claim ", h("code", {}, device.claim), ", without a pod"] : "–";

const use = (device) =>
  [device.peakMemoryMiB && `peak ${gib(device.peakMemoryMiB)}`, device.idleSince && `no work for ${since(device.idleSince)}`]
    .filter(Boolean).join(" · ") || "–";

export const deviceTable = (devices) =>
  table(["GPU", "Card", "Holder", "Use", "Health", "UUID"], devices.map((device) => [
    [device.index, device.name && h("span", { class: "quiet" }, ` · ${device.name}`)],
    [device.model, device.memory].filter(Boolean).join(" · ") || "unknown",
    holder(device),
    use(device),
    device.healthy ? badge("good", "healthy") : badge("error", device.problem || "unhealthy"),
    h("code", {}, device.uuid),
  ]));
