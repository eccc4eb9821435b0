// The console's router. It shows the view that the URL's fragment names, and polls the service for its
// data.
//
// A view has a `tab`, a `title(route)`, a `source(route)` to poll, and a `render(data, route)`.
import { address, empty, h, patch } from "./dom.js";
import { clock } from "./words.js";
import "./keys.js";
import { capacity } from "./capacity.js";
import { doctor } from "./doctor.js";
import { events } from "./events.js";
import { explain } from "./explain.js";
import { fleet } from "./fleet.js";
import { node } from "./node.js";
import { pod } from "./pod.js";
import { waiting } from "./waiting.js";

const VIEWS = new Map(Object.entries({ fleet, node, waiting, pod, capacity, doctor, events, explain }));
const POLL_MILLIS = 1500;
const PATIENCE_MILLIS = 10_000;
const main = document.querySelector("main");

let route;
let feed;
/** The last data that each view received, which is still shown while the service is unreachable. */
const feeds = new Map();

function readRoute() {
  const url = new URL(location.hash.slice(1).replace(/^\/*/, "/"), location.origin);
  const [name, ...rest] = url.pathname.slice(1).split("/");
  // Kubernetes names need no escapes, so these stay as they are in the address.
  return { view: VIEWS.get(name) ?? fleet, path: [name || "fleet", ...rest], query: Object.fromEntries(url.searchParams) };
}

function navigate() {
  route = readRoute();
  document.title = `${route.view.title(route)} · GPU Usher`;
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.ariaCurrent = tab.hash === `#/${route.view.tab}` ? "page" : null;
  }
  const source = route.view.source(route);
  if (feed?.source !== source || feed.view !== route.view) {
    if (feed) main.focus();
    scrollTo(0, 0);
    main.replaceChildren();
    // The feed is a new object, which ends the polling loop of an earlier visit to this view.
    feed = { ...(feeds.get(route.view)?.source === source && feeds.get(route.view)), source, view: route.view };
    feeds.set(route.view, feed);
    poll(feed);
  }
  draw();
}

function draw() {
  const ready = feed.data !== undefined || route.view.needsNoData;
  const followed = document.activeElement.closest("a[href^='#/node/'], a[href^='#/pod/']")?.getAttribute("href");
  patch(main, h("main", {}, ready ? route.view.render(feed.data, route) : empty(feed.missing ?? "Loading…")));
  // Elements are reused by position, so the focus has to be moved to wherever its node or pod is now.
  if (followed && document.activeElement.getAttribute("href") !== followed) {
    (main.querySelector(`a[href="${CSS.escape(followed)}"]`) ?? main).focus({ preventScroll: true });
  }
}

async function poll(own) {
  while (own === feed) {
    if (!document.hidden || !own.heard) {
      const trouble = await refresh(own).catch((cause) => lostService(own, cause));
      if (own === feed) tell(trouble);
    }
    await new Promise((wake) => setTimeout(wake, POLL_MILLIS));
  }
}

/** Fetches a feed's data once, and returns a description of the problem if that fails. */
async function refresh(own) {
  const response = await fetch(own.source, {
    headers: own.tag ? { "If-None-Match": own.tag } : {},
    signal: AbortSignal.timeout(PATIENCE_MILLIS),
  });
  const text = await response.text();
  if (response.status === 404) {
    Object.assign(own, { data: undefined, tag: undefined, missing: text });
  } else if (response.ok && !(route.query.paused && own.data)) {
    Object.assign(own, { data: JSON.parse(text), tag: response.headers.get("ETag") });
  } else if (response.status >= 400) {
    return `No fresh data: ${text}`;
  }
  own.heard = Date.now();
  if (own === feed && (response.status !== 304 || own.view.tellsAge)) draw();
  return response.headers.get("Usher-Connected") === "false"
    ? "The service has lost the API server. This is what it last knew."
    : "";
}

function lostService({ heard }, cause) {
  console.debug(cause);
  return `Lost the service. Trying again${heard ? `; this is how things stood at ${clock(heard)}` : ""}.`;
}

function tell(trouble) {
  const banner = document.querySelector("#trouble");
  if (banner.textContent !== trouble) banner.textContent = trouble;
  document.querySelector("#pulse").textContent = trouble ? "○ Stale" : route.query.paused ? "○ Paused" : "● Live";
  document.body.classList.toggle("stale", Boolean(trouble));
}

addEventListener("input", ({ target }) => {
  if (target.id !== "filter") return;
  history.replaceState(null, "", address(route.path, { ...route.query, q: target.value }));
  navigate();
});
addEventListener("hashchange", navigate);
addEventListener("redraw", draw);
navigate();
