// The doctor view: the findings of `usher doctor`, most severe first, and the fleet by model and driver.
import { badge, empty, h, nodeLink, podLink, table } from "./dom.js";
import { count, number, some } from "./words.js";

/** A subject can also be a namespace, a workload, a claim or a deleted pod, and none of those has a page. */
const subject = ({ name, kind }) => (kind === "pod" ? podLink(name) : kind === "node" ? nodeLink(name) : name);

const finding = (each) =>
  h("section", { class: `card finding ${each.severity}` },
    h("div", { class: "heading" }, h("h2", {}, each.code), badge(each.severity, each.severity)),
    h("p", {}, each.message),
    each.details.length > 0 && h("ul", {}, each.details.map((detail) => h("li", {}, detail))),
    each.count > 0 && h("p", { class: "quiet" }, some(each.subjects.slice(0, 8).map(subject), each.count)),
    h("p", {}, h("strong", {}, "Fix: "), each.fix),
    each.rule && h("pre", {}, each.rule));

const inventory = (rows) =>
  h("section", { class: "card" }, h("h2", {}, "By model and driver"),
    table(["Model", "Capability", "Driver", "CUDA", "Nodes", "GPUs", "Free"], rows.map((row) => [
      ...[row.model, row.computeCapability, row.driver, row.cuda].map((fact) => fact ?? "unknown"),
      ...[row.nodes, row.gpus, row.free].map(number),
    ])));

export const doctor = {
  tab: "doctor",
  title: () => "Doctor",
  source: () => "api/doctor",
  render: ({ findings, moreFindings, fleet }) => [
    h("h1", {}, findings.length ? count(findings.length + moreFindings, "finding") : "Doctor"),
    findings.length === 0 && empty("Nothing to put right."),
    findings.map(finding),
    moreFindings > 0 && empty(`And ${number(moreFindings)} more: usher doctor lists them.`),
    fleet.length > 0 && inventory(fleet),
  ],
};
