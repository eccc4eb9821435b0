// Draws a node's GPUs in a line, with NVLink above them and PCIe below. Each bar joins the GPUs
// that its kind of link connects.
import { svg } from "./dom.js";

const PCIE = [
  ["PSB", "one card"], ["PIX", "PCIe switch"], ["PXB", "PCIe switches"],
  ["PHB", "host bridge"], ["NODE", "NUMA node"], ["SYS", "across sockets"],
];
const PITCH = 140;
const BOX = { width: 128, height: 78 };
const LANE = 30;

const pairsOf = (gpus) => gpus.flatMap((a) => gpus.filter((b) => b > a).map((b) => [a, b]));

function islands(gpus, joined) {
  let sets = gpus.map((gpu) => [gpu]);
  for (const [a, b] of pairsOf(gpus).filter(joined)) {
    const touched = sets.filter((set) => set.includes(a) || set.includes(b));
    sets = [...sets.filter((set) => !touched.includes(set)), touched.flat().sort((x, y) => x - y)];
  }
  return sets.filter((set) => set.length > 1);
}

/**
 * Returns one bar for a group whose GPUs are all linked alike, as on an NVSwitch, and otherwise one bar for
 * each linked pair.
 */
function nvLinkBars(links, gpus) {
  const link = ([a, b]) => links[a][b];
  const isNvLink = (pair) => link(pair).startsWith("NV");
  return islands(gpus, isNvLink).flatMap((island) => {
    const pairs = pairsOf(island);
    return island.length > 2 && pairs.every((pair) => link(pair) === link(island))
      ? [{ members: island, label: `NVLink between every pair · ${link(island)}` }]
      : pairs.filter(isNvLink).map((pair) => ({ members: pair, label: `NVLink · ${link(pair)}` }));
  });
}

function pcieBars(links, gpus) {
  const level = ([a, b]) => PCIE.findIndex(([kind]) => kind === links[a][b]);
  return PCIE.flatMap(([kind, meaning], at) =>
    islands(gpus, (pair) => level(pair) >= 0 && level(pair) <= at)
      .filter((island) => pairsOf(island).some((pair) => level(pair) === at))
      .map((members) => ({ members, label: `${meaning} · ${kind}` })));
}

/** Short bars lie nearest the GPUs, and bars that do not overlap share a lane. */
function inLanes(bars) {
  const span = ({ members }) => members.at(-1) - members[0];
  const placed = [];
  for (const bar of bars.toSorted((a, b) => span(a) - span(b))) {
    const overlaps = ({ members }) => members[0] <= bar.members.at(-1) && bar.members[0] <= members.at(-1);
    let lane = 1;
    while (placed.some((other) => other.lane === lane && overlaps(other))) lane++;
    placed.push({ ...bar, lane });
  }
  return placed;
}

const centre = (place) => place * PITCH + PITCH / 2;

function drawBar({ members, label, lane }, kind, edge, direction) {
  const y = edge + direction * lane * LANE;
  const xs = members.map(centre);
  return svg("g", { class: `bar ${kind}` },
    svg("path", { class: "drop", d: xs.map((x) => `M${x} ${edge}V${y}`).join("") }),
    svg("path", { d: `M${xs[0]} ${y}H${xs.at(-1)}` }),
    xs.map((x) => svg("circle", { cx: x, cy: y, r: 4 })),
    svg("text", { x: xs[0] + 10, y: y - 9 }, label));
}

const shorten = (text) => (text.length > 18 ? `${text.slice(0, 8)}…${text.slice(-9)}` : text);

function drawGpu(gpu, place, top) {
  const x = centre(place);
  return svg("g", { class: `gpu ${gpu.state}` },
    svg("title", {}, [`GPU ${gpu.index}`, gpu.state, gpu.pod ?? gpu.claim, gpu.problem].filter(Boolean).join(" · ")),
    svg("rect", { x: x - BOX.width / 2, y: top, ...BOX, rx: 8 }),
    svg("text", { class: "index", x, y: top + 24 }, `${gpu.state === "unhealthy" ? "✕ " : ""}GPU ${gpu.index}`),
    svg("text", { x, y: top + 45 }, shorten(gpu.state === "held" ? (gpu.pod ?? gpu.claim).split("/")[1] : gpu.state)),
    gpu.numa !== null && svg("text", { class: "numa", x, y: top + 65 }, `NUMA ${gpu.numa}`));
}

/** Draws the GPUs. `links` is the link matrix, which may cover only the first GPUs or be empty. */
export function diagram(gpus, links) {
  const linked = [...links.keys()];
  const above = inLanes(nvLinkBars(links, linked));
  const below = inLanes(pcieBars(links, linked));
  const depth = (bars) => Math.max(0, ...bars.map((bar) => bar.lane)) * LANE;
  const top = depth(above) + (above.length ? 24 : 4);
  const width = gpus.length * PITCH;
  const height = top + BOX.height + depth(below) + 10;
  return svg("svg", { class: "diagram", viewBox: `0 0 ${width} ${height}`, width, height, role: "img",
      "aria-label": "The GPUs and their links. The tables below say the same." },
    above.map((bar) => drawBar(bar, "nvlink", top, -1)),
    below.map((bar) => drawBar(bar, "pcie", top + BOX.height, 1)),
    gpus.map((gpu, place) => drawGpu(gpu, place, top)));
}
