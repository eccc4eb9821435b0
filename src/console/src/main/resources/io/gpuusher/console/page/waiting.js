// The list of pending GPU pods, and the view of a single pod.
import { empty, filterBox, h, nodeLink, podLink, table } from "./dom.js";
import { report } from "./report.js";
import { count, duration, matches, number, some } from "./words.js";

const waited = ({ since }) => (since ? duration((Date.now() - Date.parse(since)) / 1000) : "–");

const explained = (group) =>
  h("section", { class: "card" },
    h("div", { class: "heading" }, h("h2", {}, podLink(group.pods[0])),
      h("span", { class: "quiet" }, `${count(group.gpus, "GPU")} · waiting ${waited(group)}`)),
    group.count > 1 && h("p", { class: "quiet" }, "Likewise ", some(group.pods.slice(1, 4).map(podLink), group.count - 1)),
    report(group.report));

const listed = (groups) =>
  h("section", { class: "card" }, h("h2", {}, "Waiting longer"),
    h("p", { class: "quiet" }, "Open a pod to see why each group of nodes refuses it."),
    table(["Pod", "GPUs", "Waiting", "Needs"], groups.map((group) => [
      some([podLink(group.pods[0])], group.count),
      group.gpus,
      waited(group),
      group.needs.map((need) => h("div", {}, `${need.name} ${need.value} `, h("span", { class: "quiet" }, `(${need.source})`))),
    ])));

export const waiting = {
  tab: "waiting",
  tellsAge: true,
  title: () => "Waiting",
  source: () => "api/waiting",
  render({ pods, groups: all }, { query }) {
    const groups = all.filter((group) => matches(query.q, ...group.pods, (group.report ? explained(group) : listed([group]).querySelector("tbody")).textContent));
    const rest = groups.filter((group) => !group.report);
    const unlisted = pods - all.reduce((sum, group) => sum + group.count, 0);
    return [
      h("div", { class: "toolbar" }, h("h1", {}, pods ? `${count(pods, "GPU pod")} waiting` : "Waiting"), filterBox("Filter pods", query.q)),
      groups.length === 0 && empty(pods ? "No listed pod matches." : "No GPU pod is waiting."),
      groups.filter((group) => group.report).map(explained),
      rest.length > 0 && listed(rest),
      unlisted > 0 && empty(`And ${number(unlisted)} more.`),
    ];
  },
};

export const pod = {
  tab: "waiting",
  title: ({ path }) => path.slice(1).join("/"),
  source: ({ path }) => `api/pods/${path[1]}/${path[2]}`,
  render: (data) => [
    h("div", { class: "heading" }, h("h1", {}, `${data.namespace}/${data.name}`),
      h("span", { class: "quiet" }, count(data.gpus, "GPU"), " · ", data.node ? ["on ", nodeLink(data.node)] : "no node yet")),
    h("section", { class: "card" }, report(data)),
  ],
};
