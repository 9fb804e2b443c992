// Where views come from: the server, or the compressed copies that a report carries.

const embedded = JSON.parse(document.getElementById("views")?.textContent ?? "null");
export const live = embedded === null;
const TIMEOUT_MS = 20_000;

// A Response, or null if there is no such view.
async function open(view, name = "") {
  if (live) {
    const url = `api/${view}?${new URLSearchParams({ name })}`;
    const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.status === 404) return null;
    if (!response.ok) throw new Error(`${url}: status ${response.status}`);
    return response;
  }
  if (!Object.hasOwn(embedded[view] ?? {}, name)) return null;
  const packed = await fetch(`data:;base64,${embedded[view][name]}`);
  return new Response(packed.body.pipeThrough(new DecompressionStream("gzip")));
}

// An address at which the browser can run or save a view.
export async function objectUrl(type, view, name) {
  return URL.createObjectURL(new Blob([await (await open(view, name)).blob()], { type }));
}

export const load = async (view, name) => (await open(view, name))?.json();
export const hasDownloads = live || "csv" in embedded;
