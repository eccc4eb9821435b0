// The explain view: a box for a manifest, and the report of `usher explain` on it. The manifest is never
// put into the URL.
import { badge, empty, h } from "./dom.js";
import { report } from "./report.js";
import { clock, count } from "./words.js";

/**
 * The longest manifest that is saved in the browser. This is more than the service accepts, and within the
 * browser's storage quota.
 */
const MOST_KEPT = 2 ** 20;

const EXAMPLE = `apiVersion: v1
kind: Pod
metadata:
  name: example
  annotations:
    gpu-usher.io/features: bf16
spec:
  containers:
    - name: main
      image: nvidia/cuda:12.4.1-runtime-ubuntu22.04
      resources:
        limits: {nvidia.com/gpu: 2}
`;

let draft = sessionStorage.getItem("manifest") ?? "";
let cluster;
let answer = {};

function show(next) {
  answer = next;
  dispatchEvent(new Event("redraw"));
}

async function ask(manifest) {
  const pending = { busy: true };
  const asked = { manifest, cluster, time: Date.now() };
  show(pending);
  let result;
  try {
    const response = await fetch("api/explain", { method: "POST", body: manifest, signal: AbortSignal.timeout(60_000) });
    result = response.ok ? await response.json() : { error: await response.text() };
  } catch {
    result = { error: "The service did not answer." };
  }
  if (answer === pending) show({ ...result, asked });
}

function keep(text) {
  draft = text;
  dispatchEvent(new Event("redraw"));
  sessionStorage.setItem("manifest", text.slice(0, MOST_KEPT));
}

addEventListener("input", ({ target }) => {
  if (target.id === "manifest") keep(target.value);
});
addEventListener("submit", (event) => {
  event.preventDefault();
  if (!draft.trim()) keep((event.target.manifest.value = EXAMPLE));
  ask(draft);
});
addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
  if (target.id === "manifest" && key === "Enter" && (ctrlKey || metaKey)) target.form.requestSubmit();
});

const workload = (each) =>
  h("section", { class: "card" },
    h("div", { class: "heading" }, h("h2", {}, `${each.kind} ${each.name}`),
      h("span", { class: "quiet" }, [each.place, each.replicas !== 1 && count(each.replicas, "pod"), count(each.gpus, "GPU")].filter(Boolean).join(" · "))),
    report(each));

function staleness({ manifest, cluster: then, time }) {
  const changed = manifest !== draft ? "text" : then !== undefined && then !== cluster ? "cluster" : "";
  return changed && badge("warning", `The ${changed} has changed since this answer of ${clock(time)}. Explain again.`);
}

const outcome = ({ busy, error, workloads, notes }) => [
  busy && empty("Asking…"),
  error && h("pre", { class: "card refusal", role: "alert" }, error),
  workloads?.length === 0 && empty("No pod template asks for a GPU."),
  notes?.map((note) => h("p", { class: "quiet" }, note)),
  workloads?.map(workload),
];

const page = () => [
  h("h1", {}, "Where would it run?"),
  h("form", { class: "card" },
    h("label", { for: "manifest" }, "Paste any workload as YAML or JSON. Nothing is created."),
    h("textarea", { id: "manifest", rows: 13, spellcheck: "false", placeholder: EXAMPLE }, draft),
    h("div", { class: "toolbar" }, h("button", {}, "Explain"), h("span", { class: "quiet" }, "Ctrl+Enter"))),
  h("p", { id: "stale", role: "status" }, answer.asked && staleness(answer.asked)),
  h("div", { id: "answer", "aria-live": "polite" }, outcome(answer)),
];

export const explain = {
  tab: "explain",
  title: () => "Explain",
  source: () => "api/alive",
  needsNoData: true,
  render(alive) {
    cluster = alive?.state;
    return page();
  },
};
