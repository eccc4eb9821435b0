// The list of pending GPU pods. Pods of one owner that wait for the same reason form one group.
import { badge, empty, filterBox, h, nodeLink, podLink, table } from "./dom.js";
import { report } from "./report.js";
import { count, matches, number, since, some } from "./words.js";

const ROWS_SHOWN = 300;

const waited = (group) => (group.since ? since(group.since) : "–");

const missingClaims = ({ message, fix }) => [
  h("p", { class: "summary" }, badge("error", `has ${message}`)),
  h("p", {}, h("strong", {}, "Fix: "), fix),
];

const inTheWay = ({ nearest, freeGpus, nodes, scattered }) =>
  h("div", { class: "blockers" },
    h("h3", {}, "Who is in the way"),
    scattered && h("p", {}, `${number(freeGpus)} GPUs are free, but scattered over ${count(nodes, "node")}. `,
      h("a", { href: "#/capacity" }, "See which moves make room")),
    table(["Nearest node", "Free GPUs", "Would have room without"], nearest.map((near) =>
      [nodeLink(near.node), near.freeGpus, some(near.holders.map((each) => [podLink(each.name), ` (${count(each.gpus, "GPU")})`]), near.count)])));

/** Explains one waiting pod. A pod whose claim is missing has no report, since its GPUs are unknown. */
export const whyWaiting = ({ missing, report: verdicts, blockers, scheduler }) => [
  missing && missingClaims(missing),
  verdicts && report(verdicts, blockers && inTheWay(blockers)),
  scheduler && h("details", {}, h("summary", {}, "What the scheduler says"), h("pre", {}, scheduler)),
];

const explained = (group) =>
  h("section", { class: "card" },
    h("div", { class: "heading" }, h("h2", {}, podLink(group.pods[0])),
      h("span", { class: "quiet" }, group.gpus > 0 && `${count(group.gpus, "GPU")} · `, `waiting ${waited(group)}`)),
    group.pods.length > 1 && h("p", { class: "quiet" }, "Likewise ", some(group.pods.slice(1, 4).map(podLink), group.pods.length - 1)),
    whyWaiting(group.why));

const needsOf = (group) =>
  group.missing ? [group.missing] : group.needs.map((need) => `${need.name} ${need.value} (${need.source})`);

const listed = (groups) =>
  h("section", { class: "card" }, h("h2", {}, "Waiting longer"),
    h("p", { class: "quiet" }, "Open a pod to see why each group of nodes refuses it."),
    table(["Pod", "GPUs", "Waiting", "Needs"], groups.map((group) => [
      some([podLink(group.pods[0])], group.pods.length),
      group.gpus || "unknown",
      waited(group),
      needsOf(group).map((need) => h("div", {}, need)),
    ])));

/**
 * Returns the group with only the pods that the query matches, by their own name or by the text shown for
 * the whole group.
 */
function narrowed(group, query) {
  if (!query) return group;
  const text = [group.why && h("div", {}, whyWaiting(group.why)).textContent, ...needsOf(group)].join(" ");
  const rest = query.split(/\s+/).filter((word) => !matches(word, text)).join(" ");
  return { ...group, pods: group.pods.filter((name) => matches(rest, name)) };
}

export const waiting = {
  tab: "waiting",
  tellsAge: true,
  title: () => "Waiting",
  source: () => "api/waiting",
  render({ pods, needs, groups: all }, { query }) {
    const groups = all.map((group) => narrowed({ ...group, needs: needs[group.needs] }, query.q)).filter((group) => group.pods.length > 0);
    const rest = groups.slice(0, ROWS_SHOWN).filter((group) => !group.why);
    const unlisted = groups.slice(ROWS_SHOWN).reduce((sum, group) => sum + group.pods.length, 0);
    return [
      h("div", { class: "toolbar" }, h("h1", {}, pods ? `${count(pods, "GPU pod")} waiting` : "Waiting"), filterBox("Filter pods", query.q)),
      groups.length === 0 && empty(pods ? "No waiting pod matches." : "No GPU pod is waiting."),
      groups.filter((group) => group.why).map(explained),
      rest.length > 0 && listed(rest),
      unlisted > 0 && empty(`And ${number(unlisted)} more: filter to see them.`),
    ];
  },
};
