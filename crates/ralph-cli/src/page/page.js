// Keeps the served page up to date, and sends its forms. The server makes all of the HTML.

const RETRY_MILLIS = 1000;
const TOAST_MILLIS = 8000;

/**
 * The element that `selector` finds. The templates always have it.
 * @param {string} selector
 * @param {ParentNode} within
 */
function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/** @param {string} html */
function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

// Updating the page

/**
 * Makes `shown` like `fresh`, and leaves alone what the user has typed, chosen, unfolded or focused.
 * An element with `data-keep` is replaced only when that value changes.
 * @param {Node} shown
 * @param {Node} fresh
 */
function update(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown.hasAttribute("data-keep") || fresh.hasAttribute("data-keep")) {
    if (shown.getAttribute("data-keep") !== fresh.getAttribute("data-keep")) shown.replaceWith(fresh);
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    const isTheUsers = name === "open" || name === "aria-busy" || name === "style";
    if (isTheUsers || shown.getAttribute(name) === value) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  updateChildren(shown, fresh);
}

/**
 * Children are paired by their id, and those without one by their place.
 * @param {Element} shown
 * @param {Element} fresh
 */
function updateChildren(shown, fresh) {
  const idOf = (/** @type {Node} */ node) => (node instanceof Element ? node.id : "");
  const wanted = new Set([...fresh.children].map(idOf));
  const byId = new Map([...shown.children].map((child) => [child.id, child]));
  for (const [id, child] of byId) {
    if (id && !wanted.has(id)) child.remove();
  }
  let next = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    const id = idOf(child);
    // Moving an element would take its focus, so what stands in its way goes.
    while (id && byId.has(id) && next && !idOf(next)) {
      next = next.nextSibling;
      (next ? next.previousSibling : shown.lastChild)?.remove();
    }
    const inPlace = next && idOf(next) === id && next.nodeName === child.nodeName ? next : null;
    const partner = inPlace ?? (id ? byId.get(id) : null);
    if (inPlace) next = inPlace.nextSibling;
    else shown.insertBefore(partner ?? child, next);
    if (partner) update(partner, child);
  }
  while (next) {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  }
}

/** The refresh that is under way, if any. Refreshes take turns, so that an older page never replaces a newer one. */
let lastRefresh = Promise.resolve();
let isRefreshWaiting = false;

function refresh() {
  if (!isRefreshWaiting) {
    isRefreshWaiting = true;
    lastRefresh = lastRefresh.then(fetchAndUpdate).catch((error) => showProblem(error.message));
  }
  return lastRefresh;
}

async function fetchAndUpdate() {
  isRefreshWaiting = false;
  const address = new URL(location.href);
  address.searchParams.set("diff", document.getElementById("diff")?.dataset.keep ?? "");
  const page = parse(await request(address));
  const focused = document.activeElement;
  update(find("main"), find("main", page));
  document.title = page.title;
  restoreDrafts();
  restoreFocus(focused);
  showProblem("");
}

/** @param {Element | null} earlier */
function restoreFocus(earlier) {
  if (!earlier?.id || earlier === document.activeElement) return;
  const element = document.getElementById(earlier.id);
  element?.focus({ preventScroll: true });
  if (element instanceof HTMLTextAreaElement && earlier instanceof HTMLTextAreaElement) {
    element.setSelectionRange(earlier.selectionStart, earlier.selectionEnd);
  }
}

/** @type {EventSource | undefined} */
let events;

function listen() {
  events?.close();
  // A browser allows few connections to one server, so a tab that is not shown gives up its own.
  if (document.hidden) return;
  events = new EventSource("events");
  events.addEventListener("stamp", ({ data }) => {
    if (data === find("main").dataset.stamp) showProblem("");
    else refresh();
  });
  events.addEventListener("now", ({ data }) => {
    const { run, html } = JSON.parse(data);
    const shown = document.getElementById(`now-${run}`);
    if (shown) updateChildren(shown, parse(html).body);
  });
  events.addEventListener("error", () => {
    events?.close();
    showProblem("Not connected. Is ralph ui still running?");
    setTimeout(listen, RETRY_MILLIS);
  });
}

/** @param {string} text */
function showProblem(text) {
  find("#connection").textContent = text;
}

/**
 * The text of the reply. It throws the server's own words if the request fails.
 * @param {string | URL} address
 * @param {RequestInit} [options]
 */
async function request(address, options) {
  const reply = await fetch(address, options).catch(() => {
    throw new Error("Ralph does not answer. Run ralph ui again; what you typed is kept.");
  });
  const text = await reply.text();
  if (!reply.ok) throw new Error(text);
  return text;
}

// What the user types. It is stored under the id of its box until an action has taken it.

function restoreDrafts() {
  const run = new URLSearchParams(location.search).get("run");
  for (const id of Object.keys(sessionStorage)) {
    const [kind, commentsRun, line, path] = id.split(":").map(decodeURIComponent);
    if (kind === "comment" && commentsRun === run) openCommentBox(path, line);
    const box = document.getElementById(id);
    if (box instanceof HTMLTextAreaElement && !box.value) box.value = sessionStorage.getItem(id) ?? "";
  }
}

/** @param {HTMLTextAreaElement} box */
function saveDraft(box) {
  if (box.value) sessionStorage.setItem(box.id, box.value);
  else sessionStorage.removeItem(box.id);
}

/** @param {string} id */
function discardDraft(id) {
  sessionStorage.removeItem(id);
  const box = document.getElementById(id);
  if (!(box instanceof HTMLTextAreaElement)) return;
  box.value = "";
  const comment = box.closest(".comment-box");
  comment?.previousElementSibling?.querySelector("button")?.focus();
  comment?.remove();
}

// Actions

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/**
 * @param {string} text
 * @param {"done" | "failed" | "running"} kind
 */
function tell(text, kind) {
  const toast = find("#toast");
  find("#toast-text").textContent = text;
  find("#announcer").textContent = text;
  toast.className = kind;
  toast.hidden = false;
  clearTimeout(toastTimer);
  if (kind === "done") toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MILLIS);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  if (form.ariaBusy === "true") return;
  const fields = Object.fromEntries(new FormData(form, button));
  const boxId = form.querySelector("textarea")?.id;
  form.ariaBusy = "true";
  tell("Working on it…", "running");
  try {
    const headers = { "Content-Type": "application/json" };
    const result = await request("act", { method: "POST", headers, body: JSON.stringify(fields) });
    // The user may have typed on while the action ran.
    if (boxId && sessionStorage.getItem(boxId) === fields.text) discardDraft(boxId);
    await refresh();
    tell(result, "done");
  } catch (error) {
    tell(error instanceof Error ? error.message : String(error), "failed");
  } finally {
    form.ariaBusy = null;
  }
}

// Comments on lines

/**
 * Shows the box for a comment under its line, or above the diff if that line has gone.
 * @param {string} path
 * @param {string} line
 */
function openCommentBox(path, line) {
  const run = new URLSearchParams(location.search).get("run") ?? "";
  const id = ["comment", run, line, path].map(encodeURIComponent).join(":");
  const known = document.getElementById(id);
  if (known) return known;

  const template = /** @type {HTMLTemplateElement} */ (find("#comment"));
  const form = /** @type {HTMLFormElement} */ (find("form", template.content).cloneNode(true));
  find("[name=path]", form).setAttribute("value", path);
  find("[name=line]", form).setAttribute("value", line);
  find("label", form).textContent = `Your comment on ${path}, line ${line}`;
  find("label", form).setAttribute("for", id);
  find("textarea", form).id = id;

  const file = document.querySelector(`.file[data-path="${CSS.escape(path)}"]`);
  const row = [...(file?.querySelectorAll(`.hunk > div > button[value="${line}"]`) ?? [])].at(-1)?.parentElement;
  file?.setAttribute("open", "");
  if (row) {
    const mark = new Map([["added", "+"], ["removed", "-"]]).get(row.className) ?? "";
    find("[name=code]", form).setAttribute("value", mark + row.lastElementChild?.textContent);
    row.after(form);
  } else {
    find("#diff").prepend(form);
  }
  return find("textarea", form);
}

/** @param {EventTarget | null} target */
function isLineNumber(target) {
  return target instanceof HTMLButtonElement && target.matches(".hunk > div > button");
}

/**
 * A file is one stop for the Tab key, and these keys move within it.
 * @param {HTMLButtonElement} from
 * @param {KeyboardEvent} event
 */
function moveBetweenLines(from, event) {
  const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity };
  const step = steps[/** @type {keyof steps} */ (event.key)];
  if (!step) return;
  event.preventDefault();
  const lines = [...(from.closest(".file")?.querySelectorAll(".hunk > div > button") ?? [])];
  const position = Math.min(Math.max(lines.indexOf(from) + step, 0), lines.length - 1);
  const to = /** @type {HTMLButtonElement} */ (lines[position]);
  from.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}

// Folded parts that are fetched when they are opened

/** @param {HTMLDetailsElement} details */
async function load(details) {
  const content = find("[data-keep]", details);
  if (!content.hasChildNodes()) content.textContent = "Reading the log…";
  try {
    content.replaceChildren(...parse(await request(details.dataset.load ?? "")).body.childNodes);
  } catch (error) {
    content.textContent = String(error);
  }
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target instanceof HTMLFormElement) send(event.target, event.submitter);
});
document.addEventListener("reset", ({ target }) => {
  if (target instanceof HTMLFormElement) discardDraft(find("textarea", target).id);
});
document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement) saveDraft(target);
});
document.addEventListener("click", ({ target }) => {
  if (target === find("#dismiss")) find("#toast").hidden = true;
  if (target instanceof HTMLButtonElement && isLineNumber(target)) {
    openCommentBox(target.closest(".file")?.getAttribute("data-path") ?? "", target.value).focus();
  }
});
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Escape") find("#toast").hidden = true;
  if (target instanceof HTMLButtonElement && isLineNumber(target)) moveBetweenLines(target, event);
  if (target instanceof HTMLTextAreaElement && key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.form?.requestSubmit(find("button", target.form));
  }
});
// This event does not bubble.
document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target instanceof HTMLDetailsElement && target.open && target.dataset.load) load(target);
  },
  true,
);
document.addEventListener("visibilitychange", listen);

restoreDrafts();
listen();
