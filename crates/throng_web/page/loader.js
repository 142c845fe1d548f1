// Chooses a renderer, downloads the demo, and gives it the address and a place for its save.

const [curtain, progress, message, canvas] = ["curtain", "progress", "message", "world"].map((id) => document.getElementById(id));
const query = new URLSearchParams(location.search);
let kept, keepingOutcome, shownScene, hasFailed, asker;

function fail(cause) {
  // The first cause is the real one.
  if (!hasFailed) message.textContent = `The demo cannot run: ${cause}`;
  [hasFailed, curtain.hidden, progress.hidden] = [true, false, true];
}

function inStore(mode, act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("bevy_throng");
    opening.onupgradeneeded = () => opening.result.createObjectStore("saves");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("saves", mode);
      const request = act(transaction.objectStore("saves"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

function commandLine() {
  const flags = ["agents", "seed", "set", "connect", "player", "inspect", "overlay"];
  const given = [...query].filter(([key]) => flags.includes(key)).map(([key, value]) => `--${key}=${value}`);
  if (query.has("no-debug")) given.push("--no-debug");
  return ["throng_demo", ...given, "--", ...query.getAll("scene")];
}

// Keeps the address such that a reload, or a link, gives this scene.
function showScene(name, agents, seed, isSolid) {
  const scene = `${name} ${agents} ${seed} ${isSolid}`;
  if (shownScene && shownScene !== scene) {
    const next = new URLSearchParams({ scene: name, agents, seed, set: `solid=${isSolid ? "on" : "off"}` });
    const settings = name === (query.get("scene") ?? "wander") ? query.getAll("set") : [];
    for (const setting of settings) if (!setting.startsWith("solid=")) next.append("set", setting);
    for (const key of ["renderer", "no-debug"]) if (query.has(key)) next.set(key, query.get(key));
    history.replaceState(null, "", `?${next}`);
  }
  shownScene = scene;
}

globalThis.throng = {
  commandLine,
  fail,
  showScene,
  leaveServer: () => location.assign(location.pathname),
  showFrame(isReady, tick, drawn, isInspecting, news) {
    throng.frame = { isReady, tick, drawn, isInspecting, news };
    if (isReady && !curtain.hidden && !hasFailed) {
      curtain.hidden = true;
      canvas.focus();
    }
  },
  // For a script: the labels on the screen, and the cells and agents around the scene's focus, in the next frame.
  look: () => new Promise((resolve) => (asker = resolve)),
  isAsked: () => Boolean(asker),
  answer(json) {
    asker(json);
    asker = undefined;
  },
  keepSave(bytes) {
    keepingOutcome = undefined;
    inStore("readwrite", (saves) => saves.put(bytes, "quick")).then(
      () => ([kept, keepingOutcome] = [bytes, ""]),
      (error) => (keepingOutcome = String(error)),
    );
  },
  keepingOutcome: () => keepingOutcome,
  keptSave: () => kept,
};

async function chooseRenderer() {
  const offers = {
    webgpu: () => navigator.gpu?.requestAdapter().catch(() => null),
    webgl2: () => document.createElement("canvas").getContext("webgl2"),
  };
  const asked = query.get("renderer");
  if (asked && !Object.hasOwn(offers, asked)) throw new Error("`renderer` must be webgpu or webgl2");
  for (const name of asked ? [asked] : Object.keys(offers)) {
    if (await offers[name]()) return name;
  }
  throw new Error(`this browser offers no ${asked ?? "WebGPU or WebGL2"}. Its hardware acceleration may be turned off.`);
}

async function get(file) {
  const response = await fetch(file);
  if (!response.ok) throw new Error(`${file} could not be downloaded (${response.status})`);
  return response;
}

async function download(renderer) {
  progress.max = (await (await get("sizes.json")).json())[renderer];
  let bytes = 0;
  const count = new TransformStream({
    transform(chunk, next) {
      progress.value = bytes += chunk.length;
      message.textContent = `Downloading: ${(bytes / 1e6).toFixed(1)} of ${(progress.max / 1e6).toFixed(1)} MB`;
      next.enqueue(chunk);
    },
  });
  const body = (await get(`${renderer}.bin`)).body.pipeThrough(count).pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(body, { headers: { "Content-Type": "application/wasm" } })).catch((error) => {
    throw new Error(`its code was cut off, or this browser lacks WebAssembly with SIMD (${error.message})`);
  });
}

async function start() {
  const missing = ["WebAssembly", "DecompressionStream"].find((name) => !(name in globalThis));
  if (missing) throw new Error(`this browser has no ${missing}`);
  if (query.has("connect") && !query.has("player")) {
    // A token stays out of the server's log if it follows the `#`.
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    query.set("player", token ?? (sessionStorage.guest ??= `Guest ${Math.floor(Math.random() * 1e6)}`));
  }
  const renderer = await chooseRenderer();
  const [module, bindings] = await Promise.all([download(renderer), import(`./${renderer}.js`)]);
  // A private window may have no storage, which a save will then report.
  kept = await inStore("readonly", (saves) => saves.get("quick")).catch(() => undefined);
  progress.removeAttribute("value");
  message.textContent = "Starting";
  await bindings.default({ module_or_path: module });
}

addEventListener("error", ({ error }) => {
  if (error instanceof WebAssembly.RuntimeError) fail("it has crashed, perhaps for want of memory. Reload it with fewer agents.");
});
canvas.addEventListener("webglcontextlost", () => fail("the graphics device was lost. Reload the page."));
// The canvas swallows every key that reaches it, so the browser's own are kept from it.
addEventListener("keydown", (event) => {
  const isShortcut = (event.ctrlKey || event.metaKey) && !/^(Control|Meta|[acvxz])$/.test(event.key);
  if (isShortcut || ["F5", "F11", "F12"].includes(event.key)) event.stopPropagation();
}, true);
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
start().catch((error) => fail(error.message));
