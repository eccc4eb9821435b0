// Renders the report of `usher explain` for one pod or template: its needs, and each group of nodes.
import { badge, h, nodeLink, table } from "./dom.js";
import { count, some } from "./words.js";

const NAMES_SHOWN = 3;

const needsOf = (needs) =>
  needs.length === 0
    ? h("p", { class: "quiet" }, "No need is known beyond the number of GPUs.")
    : table(["Need", "Value", "Source"], needs.map((need) => [
        h("code", {}, need.name),
        h("strong", {}, need.value, need.relaxed && " (relaxed)"),
        [need.source, h("span", { class: "quiet" }, ` · ${need.certainty}`)],
      ]));

const fitting = (group, crashes) =>
  h("div", { class: "reason" }, crashes ? badge("note", "Known needs are met") : badge("good", "Fits"),
    h("div", {}, [`score ${group.score}`, `driver ${group.driver}`, `${group.free} free`, group.link && `link ${group.link}`].filter(Boolean).join(" · "),
      group.doubts.map(({ level, code, message }) => h("div", { class: "quiet" }, `${level} doubt, ${code}: ${message}`))));

const reason = (tone) => ({ code, message, fix }) =>
  h("div", { class: "reason" }, badge(tone, code), h("div", {}, message, h("div", { class: "quiet" }, `Fix: ${fix}`)));

const nodesOf = (group) => [
  h("strong", {}, count(group.count, "node")),
  h("div", { class: "quiet" }, group.models.join(", ")),
  some(group.nodes.slice(0, NAMES_SHOWN).map(nodeLink), group.count),
];

const toneOf = (workload) => (!workload.fits || workload.crash ? "error" : workload.doubted ? "warning" : "good");

/** Renders a report. `lead` is shown between the summary and the details. */
export const report = (workload, lead) => [
  h("p", { class: "summary" }, badge(toneOf(workload), workload.summary),
    workload.mode !== "enforce" && badge("note", `mode ${workload.mode}`)),
  workload.warnings.map((warning) => h("p", {}, badge("warning", warning))),
  lead,
  needsOf(workload.needs),
  workload.unknown.map((note) => h("p", { class: "quiet" }, note)),
  workload.groups.length > 0 && h("div", { class: "verdicts" }, table(["Nodes", "Verdict"], workload.groups.map((group) => [
    nodesOf(group),
    [group.fits && fitting(group, workload.crash), group.reasons.map(reason(group.fits ? "warning" : "error"))],
  ]))),
  workload.moreNodes > 0 && h("p", { class: "quiet" }, `${count(workload.moreNodes, "more node")} in further groups.`),
  workload.changes.length > 0 && h("details", {}, h("summary", {}, "What the webhook adds"),
    h("ul", {}, workload.changes.map((change) => h("li", {}, change))),
    h("pre", {}, JSON.stringify(workload.patch, null, 2))),
];
