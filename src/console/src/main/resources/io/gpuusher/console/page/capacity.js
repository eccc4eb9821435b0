// The capacity view: the moves that would let waiting pods in, the GPUs to add, and the GPUs that are idle
// or larger than their pods need. The console only shows these, and changes nothing.
import { badge, h, nodeLink, podLink, table } from "./dom.js";
import { count, number, since, some } from "./words.js";

const quiet = (...text) => h("p", { class: "quiet" }, text);

const more = (shown, total, command) => total > shown.length && quiet(`And ${number(total - shown.length)} more: ${command} lists them.`);

const section = (id, title, summary, ...content) =>
  h("section", { class: "card", id }, h("div", { class: "heading" }, h("h2", {}, title), summary), content);

/** Says why a holder's GPUs count as idle. */
export const idleness = (idle) =>
  ({ crashing: "its pod does not run", "no-pod": "a claim that no pod uses" })[idle.reason] ?? `no work for ${since(idle.since)}`;

const plan = (each) =>
  h("div", { class: "entry" },
    h("p", {}, h("strong", {}, podLink(each.pod)), ` (${count(each.gpus, "GPU")}) fits `, nodeLink(each.node), ` after ${count(each.moves.length, "move")}:`),
    table(["Move", "GPUs", "From", "To"], each.moves.map((move) => [podLink(move.pod), move.gpus, nodeLink(move.from), nodeLink(move.to)])));

const scattered = ({ plans, planned }) =>
  section("scattered", "Scattered GPUs", planned > 0 && badge("warning", `${count(planned, "waiting pod")} would fit after moves`),
    planned === 0
      ? quiet("No move was found that would let a waiting pod in.")
      : [plans.map(plan), more(plans, planned, "usher defrag"),
          quiet("This plan does not know disruption budgets, and moves no pod with a volume. ", h("code", {}, "usher defrag"),
            " checks both, and ", h("code", {}, "usher defrag --apply"), " makes the moves with your own rights.")]);

const toAdd = ({ demand }) =>
  demand.length > 0 && section("demand", "What to add", null,
    demand.map((each) => h("div", { class: "entry" },
      h("p", {}, each.message),
      each.details.length > 0 && h("ul", {}, each.details.map((detail) => h("li", {}, detail))),
      quiet(some(each.subjects.slice(0, 5).map(podLink), each.count)),
      h("p", {}, h("strong", {}, "Fix: "), each.fix))));

const idle = ({ idle: holders, idleHolders, idleGpus }) =>
  section("idle", "Idle GPUs", idleGpus > 0 && badge("warning", `${count(idleGpus, "GPU")} held and unused`),
    holders.length === 0
      ? quiet("No GPU is known to have been idle for an hour. Only the agent measures use, and not on shared or MIG cards.")
      : table(["Holder", "GPUs", "Node", "Why"], holders.map((each) =>
          [each.reason === "no-pod" ? h("code", {}, each.holder) : podLink(each.holder), each.gpus, nodeLink(each.node), idleness(each)])),
    more(holders, idleHolders, "usher doctor --all"));

const oversized = ({ oversized: workloads, oversizedWorkloads }) =>
  section("oversized", "Larger than needed", null,
    workloads.length === 0
      ? quiet("No workload is known to fit a smaller GPU of this fleet.")
      : table(["Pods", "Run on", "Would fit", "Because", "Annotation that moves them"], workloads.map((each) =>
          [some(each.pods.map(podLink), each.count), each.model, each.smallerModel, each.evidence, h("code", {}, each.annotation)])),
    more(workloads, oversizedWorkloads, "usher doctor --all"));

export const capacity = {
  tab: "capacity",
  tellsAge: true,
  title: () => "Capacity",
  source: () => "api/capacity",
  render: (data) => [h("h1", {}, "Where GPUs could be won back"), scattered(data), toAdd(data), idle(data), oversized(data)],
};
