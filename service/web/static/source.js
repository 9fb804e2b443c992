// Where views come from: the server, or the compressed copies that a report carries.

export const report = JSON.parse(document.getElementById("report")?.textContent ?? "null");
export const live = report === null;

const TIMEOUT_MS = 30_000;
const PARSING_MS = 20;
const TOKEN = "panfill token";

// The token leaves the address at once, so that a link to a view can be shared. It is no cookie,
// which a browser would also send with the requests of other websites.
const given = new URLSearchParams(location.search).get("token");
if (live && given) {
  localStorage.setItem(TOKEN, given);
  history.replaceState(history.state, "", location.pathname + location.hash);
}

async function ask(url, options = {}) {
  const headers = { "X-Panfill-Token": encodeURIComponent(localStorage.getItem(TOKEN) ?? "") };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { headers, signal, ...options }).catch(() => {
    throw new Error("the server is not answering.");
  });
  if (response.ok) return response;
  const explained = response.headers.get("Content-Type")?.startsWith("text/plain");
  const cause = explained ? await response.text() : `the server answered ${response.status}.`;
  throw Object.assign(new Error(cause), { status: response.status });
}

// A large report is shown while the browser is still reading the rest of the file.
async function unpack(view, station) {
  const id = station == null ? view : `${view}-${report.stations.indexOf(station)}`;
  while (document.readyState === "loading" && !document.getElementById(id)?.nextSibling) {
    await new Promise((resume) => setTimeout(resume, PARSING_MS));
  }
  const packed = document.getElementById(id);
  if (!packed) throw new Error("this report is incomplete. Copy or download it again.");
  const { body } = await fetch(`data:;base64,${packed.textContent}`);
  return new Response(body.pipeThrough(new DecompressionStream("gzip")));
}

function open(folder, view, station) {
  if (!live) return unpack(view, station);
  return ask(`${folder}/${view}?${new URLSearchParams(station == null ? {} : { station })}`);
}

// A view, or null if there is no such station.
export async function load(view, station) {
  if (!live && view in report.views) return report.views[view];
  if (!live && station != null && !report.stations.includes(station)) return null;
  try {
    return await (await open("page", view, station)).json();
  } catch (error) {
    if (error.status === 404 && station != null) return null;
    throw error;
  }
}

// A station's "days" or "sums" as a CSV file.
export const csv = async (table, station) => (await open("api", table, station)).blob();

export const send = (action, fields) =>
  ask(`page/${action}`, { method: "POST", body: JSON.stringify(fields) });

export async function plotlyAddress() {
  if (live) return "plotly.js";
  const script = await (await unpack("plotly")).blob();
  return URL.createObjectURL(new Blob([script], { type: "text/javascript;charset=utf-8" }));
}
