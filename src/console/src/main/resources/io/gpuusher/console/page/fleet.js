// The fleet view: totals, then every node as a tile with a cell for each GPU.
import { address, badge, empty, filterBox, h } from "./dom.js";
import { crashList } from "./crash.js";
import { GROUPINGS, STATES, driverOf, groupsOf, modelOf, sum } from "./groups.js";
import { count, matches, number } from "./words.js";

const NAMED_UP_TO = 150;
const TILES_IN_A_ROW = 96;
const GROUPS_SHOWN = 40;
const MOST_CELLS = 32;

/** The kinds of cell. An idle GPU is also a held one, so the counts of the `STATES` include it. */
const CELLS = ["held", "idle", "free", "stranded", "unhealthy"];

export const tally = (gpus) =>
  STATES.filter((state) => gpus[state])
    .map((state) => `${number(gpus[state])} ${state}${state === "held" && gpus.idle ? ` (${number(gpus.idle)} idle)` : ""}`)
    .join(", ") || "no GPU offered";

const troubles = (node) => [node.crashing && `${count(node.crashing, "pod")} crashing`, node.closed].filter(Boolean);

/** Builds a node's cells. A node with very many GPU replicas gets fewer cells, in proportion. */
export function cells(node) {
  const total = STATES.reduce((all, state) => all + node[state], 0);
  const scale = Math.min(1, MOST_CELLS / total);
  const idle = Math.min(node.held, node.idle ?? 0);
  const counts = { ...node, idle, held: node.held - idle };
  return h("span", { class: "cells" },
    CELLS.map((state) => Array.from({ length: Math.ceil(counts[state] * scale) }, () => h("i", { class: state }))),
    total === 0 && "–");
}

/**
 * Returns a node's name without the domain, which all nodes share. The CSS truncates a long name at its
 * start.
 */
const hostOf = (name) => name.replace(/\.[a-z].*/, "");

function tile(node, at, named) {
  const label = [node.name, tally(node), ...troubles(node), node.usualBranch && `driver ${node.driver}`].filter(Boolean).join(" · ");
  return h("a", {
      class: `tile${node.usualBranch ? " odd" : ""}${node.closed ? " closed" : ""}${node.crashing ? " crashing" : ""}`,
      href: address(["node", node.name]), title: label, "aria-label": label, tabindex: at === 0 ? 0 : -1,
    },
    named && h("span", { class: "name" }, h("bdi", {}, hostOf(node.name))),
    cells(node),
    named && troubles(node).map((trouble) => h("span", { class: "why" }, trouble)));
}

function row(group, each, query, named) {
  const key = `${group.name}/${each.name}`;
  const shown = named || query.all === key ? each.nodes : each.nodes.slice(0, TILES_IN_A_ROW);
  const { usualBranch } = each.nodes[0];
  const toggle = query.all === key ? ["Show fewer", ""] : [`Show all ${number(each.nodes.length)}`, key];
  return h("div", { class: `row${usualBranch ? " odd" : ""}` },
    h("h3", {}, each.name, h("span", { class: "quiet" }, count(each.nodes.length, "node")),
      usualBranch && badge("warning", `Odd driver: this model usually runs ${usualBranch}`),
      !named && each.nodes.length > TILES_IN_A_ROW &&
        h("a", { href: address(["fleet"], { ...query, all: toggle[1] }) }, toggle[0])),
    h("div", { class: `tiles${named ? " named" : ""}` }, shown.map((node, at) => tile(node, at, named))));
}

function section(group, query, named) {
  const gpus = Object.fromEntries(CELLS.map((state) => [state, sum(group.nodes, state)]));
  return h("section", { class: "card group" },
    h("div", { class: "heading" }, h("h2", {}, group.name),
      h("span", { class: "quiet" }, `${count(group.nodes.length, "node")} · ${tally(gpus)}`)),
    group.rows.map((each) => row(group, each, query, named)));
}

const figure = (id, label, value, note) =>
  h("div", { class: "card figure", id }, h("span", {}, label), h("strong", {}, value), h("span", { class: "quiet" }, note));

function figures({ gpus, largest, waiting, idle, nodes }) {
  const total = STATES.reduce((all, state) => all + gpus[state], 0);
  return h("div", { class: "figures" },
    figure("allocated", "GPUs allocated", `${number(gpus.held)} of ${number(total)}`,
      `${total ? Math.round((100 * gpus.held) / total) : 0}% · ${count(nodes.length, "node")} in all`),
    figure("idle", "GPUs idle", number(idle), h("a", { href: "#/capacity" }, "Held, and unused for an hour")),
    figure("stranded", "GPUs stranded", number(gpus.stranded), "node closed, tainted, or out of CPU or memory"),
    figure("largest", "Largest pod that fits now", largest.gpus ? count(largest.gpus, "GPU") : "None",
      largest.gpus ? `on ${count(largest.nodes, "node")}` : "no whole GPU is free"),
    figure("waiting", "Pods waiting", number(waiting), h("a", { href: "#/waiting" }, "See why")));
}

const toolbar = (by, query) =>
  h("div", { class: "toolbar" },
    h("nav", { class: "choice", "aria-label": "Group by" }, h("span", { class: "quiet" }, "Group by"),
      [...GROUPINGS.keys()].map((name) =>
        h("a", { href: address(["fleet"], { by: name, q: query.q }), "aria-current": name === by && "true" }, name))),
    filterBox("Filter nodes", query.q),
    h("span", { class: "legend" }, CELLS.map((state) => h("span", {}, h("span", { class: "cells" }, h("i", { class: state })), state))));

export const fleet = {
  tab: "fleet",
  title: () => "Fleet",
  source: () => "api/fleet",
  render(data, { query }) {
    const by = GROUPINGS.has(query.by) ? query.by : "model";
    const nodes = data.nodes
      .map((node) => ({ ...node, ...data.kinds[node.kind] }))
      .filter((node) => matches(query.q, node.name, modelOf(node), driverOf(node), node.clique, ...troubles(node), tally(node)));
    const groups = groupsOf(nodes, by);
    return [
      h("h1", { class: "unseen" }, "Fleet"),
      figures(data),
      crashList(data.crashes),
      toolbar(by, query),
      groups.slice(0, GROUPS_SHOWN).map((group) => section(group, query, nodes.length <= NAMED_UP_TO)),
      groups.length > GROUPS_SHOWN && empty(`${count(groups.length - GROUPS_SHOWN, "more group")}: filter to see them.`),
      nodes.length === 0 && empty(data.nodes.length ? "No node matches." : "The cluster has no GPU node yet."),
    ];
  },
};
