// Renders why a pod that has a node does not run. The pod, node and fleet views all show this.
import { badge, h, podLink } from "./dom.js";
import { count, some } from "./words.js";

const BLAMES = { gpu: "the GPU", driver: "the driver", node: "the node", pod: "the pod itself", unknown: "not known" };

const cause = (crash) => [
  h("p", {}, h("strong", {}, "Cause: "), `${crash.what} (${crash.cause}). `, h("strong", {}, "Blame: "), `${BLAMES[crash.blame]}.`),
  h("p", {}, h("strong", {}, "Fix: "), crash.fix),
];

/** Describes the crash of one pod. */
export const crashNote = (crash) => [
  h("div", { class: "heading" }, badge("error", `Container ${crash.container} ${crash.state}`),
    crash.restarts > 0 && h("span", { class: "quiet" }, count(crash.restarts, "restart"))),
  cause(crash),
];

/** Lists the crashing pods of a node or of the fleet, with one entry for each cause. */
export function crashList({ pods, causes }) {
  const unlisted = pods - causes.reduce((sum, each) => sum + each.count, 0);
  return pods > 0 && h("section", { class: "card finding error", id: "crashes" },
    h("h2", {}, `${count(pods, "pod")} ${pods === 1 ? "holds GPUs and does" : "hold GPUs and do"} not run`),
    causes.map((each) => h("div", { class: "entry" },
      h("div", { class: "heading" }, badge("error", each.state), some(each.pods.map(podLink), each.count)),
      cause(each))),
    unlisted > 0 && h("p", { class: "quiet" }, `${count(unlisted, "more pod")}: filter the nodes by "crashing".`));
}
