// Saves as she goes, and hides the questions that do not apply. The server decides which; without
// this script there is a Save button, and each question says when it applies.
const form = document.querySelector("#answers");
const bar = document.querySelector(".bar");
const status = bar.querySelector("[role=status]");
const all = (selector) => [...form.querySelectorAll(selector)];
const fieldsNamed = (name) => all(`[name="${name}"]`);
const isTicked = (field) => field.type === "radio" || field.type === "checkbox";

const TYPING_PAUSE_MS = 400;
const RETRY_MS = 3000;
const PATIENCE_MS = 20000;
const COMPARE = { ">": (a, b) => a > b, "<": (a, b) => a < b, ">=": (a, b) => a >= b, "<=": (a, b) => a <= b };

const unsaved = new Set();
const keptAs = `${location.pathname} ${form.elements.version.value}`;
let serverSaysUrgent = bar.querySelector(".urgent.on") !== null;
let timer, isSyncing, isOutdated, isOffline, isLeaving;

function hide(names) {
  for (const item of all("[data-item]")) item.hidden = names.includes(item.id);
  // A half-typed date that she cannot see would keep the browser from sending.
  for (const field of all("[hidden] input")) if (field.validity.badInput) field.value = "";
}

function showUrgency() {
  const passes = (field) => (rule) => {
    const [operator, limit] = rule.split(" ");
    return field.value.trim() !== "" && COMPARE[operator](Number(field.value), Number(limit));
  };
  const urgent = all("[data-urgent]:checked, [data-urgent-if]")
    .filter((field) => !field.closest("[hidden]"))
    .some((field) => isTicked(field) || field.dataset.urgentIf.split(",").some(passes(field)));
  bar.querySelector(".urgent")?.classList.toggle("on", urgent || serverSaysUrgent);
}

function show(state) {
  form.classList.toggle("live", state !== null);
  hide(state?.hidden ?? []); // without the server everything shows, with its conditions
  const words = state?.status ?? form.dataset.notSaved;
  if (status.textContent !== words) status.textContent = words;
  serverSaysUrgent = state?.urgent ?? serverSaysUrgent;
  showUrgency();
  const progress = bar.querySelector("progress");
  if (state && progress) {
    Object.assign(progress, { max: state.progress.asked, value: state.progress.done });
    progress.previousElementSibling.textContent = state.progress.words;
  }
}

// Until the server has an answer, this tab keeps it, so that a reload does not lose it.
function keepUnsaved() {
  const now = new FormData(form);
  const mayKeep = unsaved.size > 0 && all("[data-needed]").every((consent) => consent.checked);
  try {
    if (mayKeep) sessionStorage.setItem(keptAs, JSON.stringify([...unsaved].map((name) => [name, now.getAll(name)])));
    else sessionStorage.removeItem(keptAs);
  } catch {} // she has turned storage off
}

function restoreUnsaved() {
  let kept = [];
  try {
    kept = JSON.parse(sessionStorage.getItem(keptAs)) ?? [];
  } catch {}
  for (const [name, values] of kept) {
    fieldsNamed(name).forEach((field, position) => {
      if (isTicked(field)) field.checked = values.includes(field.value);
      else field.value = values[position] ?? "";
      const isFilled = isTicked(field) ? field.checked : field.value;
      if (isFilled && field.closest("details")) field.closest("details").open = true;
    });
    noteChange(name);
  }
  if (kept.length) sync();
}

function noteChange(name) {
  unsaved.add(name);
  const own = form.elements.own;
  if (!own.value.split(" ").includes(name)) own.value += ` ${name}`;
}

// One at a time, so that an older post never overtakes a newer one.
async function sync() {
  clearTimeout(timer);
  isOutdated = isSyncing;
  if (isSyncing) return;
  isSyncing = true;
  const body = new URLSearchParams(new FormData(form));
  body.set("autosave", "1");
  const state = await fetch(form.action, { method: "POST", body, signal: AbortSignal.timeout?.(PATIENCE_MS) })
    .then((response) => response.json())
    .catch(() => null);
  isSyncing = false;
  isOffline = state === null;
  const now = new FormData(form);
  for (const name of state?.settled ? unsaved : []) {
    if (JSON.stringify(now.getAll(name)) === JSON.stringify(body.getAll(name))) unsaved.delete(name);
  }
  keepUnsaved();
  if (isOutdated && state) return sync();
  show(state);
  if (isOffline) timer = setTimeout(sync, RETRY_MS);
}

// An exclusive option and her own words each clear what cannot go with them.
function clearRivals(field) {
  const inCard = [...(field.closest("fieldset")?.querySelectorAll("input") ?? [])];
  const isSole = (each) => each.type === "radio" || "exclusive" in each.dataset;
  const isGiven = (each) => each.value !== "" && (!isTicked(each) || each.checked);
  if (!isGiven(field)) return;
  for (const other of inCard) {
    if (other === field || !isTicked(other) || !isGiven(other) || !(isSole(field) || isSole(other))) continue;
    other.checked = false;
    noteChange(other.name);
  }
}

form.addEventListener("input", ({ target }) => {
  clearRivals(target);
  noteChange(target.name);
  keepUnsaved();
  isOutdated = true;
  if (!isOffline) status.textContent = ""; // it is not saved yet
  if (isTicked(target)) showUrgency();
  clearTimeout(timer);
  timer = setTimeout(sync, isTicked(target) ? 0 : TYPING_PAUSE_MS);
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing && event.target.matches("input, select")) event.preventDefault();
});
form.addEventListener("submit", (event) => {
  isLeaving = navigator.onLine;
  if (isLeaving) return;
  event.preventDefault();
  show(null);
});
addEventListener("online", () => isOffline && sync());
addEventListener("beforeunload", (event) => {
  if (isOffline && unsaved.size && !isLeaving) event.preventDefault();
});
document.addEventListener("visibilitychange", () => document.hidden && unsaved.size && !isLeaving && sync());
addEventListener("pageshow", () => (isLeaving = false));

// A reload must fetch her draft, and not post an older page's answers again.
history.replaceState(null, "", form.action);
form.classList.add("live");
hide(form.dataset.hidden.split(" "));
restoreUnsaved();
