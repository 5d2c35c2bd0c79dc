// Saves as the patient answers, and hides the questions that do not apply. The server decides which; without
// this script there is a Save button, and each question says when it applies.
const form = document.querySelector("#answers");
const bar = document.querySelector(".bar");
const status = bar.querySelector("[role=status]");
const all = (selector) => [...form.querySelectorAll(selector)];
const fieldsNamed = (name) => all(`[name="${name}"]`);
const isTickable = (field) => field.type === "radio" || field.type === "checkbox";
const hasConsented = () => all("[data-needed]").every((consent) => consent.checked);

const TYPING_PAUSE_MS = 400;
const RETRY_MS = 3000;
const STALL_MS = 2000;
const PATIENCE_MS = 20000;
const LARGEST_NUMBER = 2 ** 31 - 1;
const COMPARE = { ">": (a, b) => a > b, "<": (a, b) => a < b, ">=": (a, b) => a >= b, "<=": (a, b) => a <= b };

const unsaved = new Set();
const keptAs = `${location.pathname} ${form.elements.version.value}`;
let serverSaysUrgent = bar.querySelector(".urgent.on") !== null;
let lastPost = Promise.resolve();
let queuedPost, timer, unsavedSince, isOffline, isLeaving, wasHeldBack;

function hide(names) {
  for (const item of all("[data-item]")) item.hidden = names.includes(item.id);
  // A half-typed date that is out of sight would keep the browser from sending.
  for (const field of all("[hidden] input")) if (field.validity.badInput) field.value = "";
}

// As survey/questions/typed.py reads it. NaN unless the text has exactly one reading.
function numberIn(field) {
  const isDigit = (code) => /\p{Nd}/u.test(String.fromCodePoint(code));
  const valueOf = (digit) => {
    let zero = digit.codePointAt(0);
    while (isDigit(zero - 1)) zero -= 1;
    return (digit.codePointAt(0) - zero) % 10;
  };
  const text = field.value
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .replace(/\u2212/g, "-")
    .replace(/[\u3002\u066b]/g, ".")
    .replace(/\p{Cf}/gu, "")
    .replace(/\p{Nd}/gu, valueOf);
  const [, sign, digits, unit] = text.trim().match(/^([-+]?)([.,]?\d[\d.,]*)(.*)$/s) ?? [];
  if (!digits) return NaN;
  const isAmbiguous = field.dataset.kind === "integer"
    ? /[.,]\d{3,}$/.test(digits) && !/^[1-9]\d{0,2}(,\d{3})+$/.test(digits)
    : /^[1-9]\d{0,2},\d{3}$/.test(digits);
  if (isAmbiguous) return NaN;
  if (unit && !field.dataset.units.split("|").includes(unit.normalize("NFKC").toLowerCase().replace(/\s/g, ""))) return NaN;
  let number = NaN;
  if (/^(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?$/.test(digits)) number = Number(sign + digits.replace(/,/g, ""));
  else if (/^(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+$/.test(digits)) number = Number(sign + digits.replace(/\./g, "").replace(",", "."));
  return Math.abs(number) > LARGEST_NUMBER ? NaN : number;
}

function urgentFieldsInView() {
  const passes = (field) => (rule) => {
    const [operator, limit] = rule.split(" ");
    return COMPARE[operator](numberIn(field), Number(limit));
  };
  return all("[data-urgent]:checked, [data-urgent-if]")
    .filter((field) => !field.closest("[data-item][hidden]"))
    .filter((field) => isTickable(field) || field.dataset.urgentIf.split(",").some(passes(field)));
}

// Clears urgent answers whose questions the patient has just seen disappear. Otherwise they would
// call staff to an answer that the patient can no longer see or correct.
function takeBack(fields) {
  for (const field of fields) {
    if (isTickable(field)) field.checked = false;
    else field.value = "";
    noteChange(field.name);
  }
  if (fields.length) sync();
}

function showUrgency() {
  const isUrgent = serverSaysUrgent || urgentFieldsInView().length > 0;
  bar.querySelector(".urgent")?.classList.toggle("on", isUrgent);
  form.querySelector("#send").hidden = !hasConsented() && !isUrgent;
}

// No answer could be kept before the required consents, so the questions wait for them.
function showQuestionsIfAgreed() {
  form.querySelector("#questions").hidden = !hasConsented();
  form.querySelector("#before-consent")?.toggleAttribute("hidden", hasConsented());
  bar.querySelector("#if-unsaved")?.toggleAttribute("hidden", hasConsented());
  bar.querySelector("#if-saved")?.toggleAttribute("hidden", !hasConsented());
  showUrgency();
}

function show(state, words) {
  // Without the server everything shows, with its conditions, so an answer given then may be meant.
  const applied = form.classList.contains("live") ? urgentFieldsInView() : [];
  form.classList.toggle("live", state !== null);
  hide(state?.hidden ?? []);
  takeBack(applied.filter((field) => field.closest("[data-item][hidden]")));
  if (status.textContent !== words) status.textContent = words;
  serverSaysUrgent = state?.urgent ?? serverSaysUrgent;
  showQuestionsIfAgreed();
  const progress = bar.querySelector("progress");
  if (state && progress) {
    Object.assign(progress, { max: state.progress.asked, value: state.progress.done });
    progress.previousElementSibling.textContent = state.progress.words;
  }
}

// Until the server has an answer, this tab keeps it, so that a reload does not lose it.
function keepUnsaved() {
  const now = new FormData(form);
  const mayKeep = unsaved.size > 0 && !form.elements.shared && hasConsented();
  try {
    if (mayKeep) sessionStorage.setItem(keptAs, JSON.stringify([...unsaved].map((name) => [name, now.getAll(name)])));
    else sessionStorage.removeItem(keptAs);
  } catch {} // storage is turned off
}

function restoreUnsaved() {
  let kept = [];
  try {
    kept = JSON.parse(sessionStorage.getItem(keptAs)) ?? [];
  } catch {}
  // On a slow connection the patient may have begun before this script came.
  const hasBegun = (field) => (isTickable(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);
  const begun = all("input, textarea").filter(hasBegun).map((field) => field.name);
  for (const [name, values] of kept) if (!begun.includes(name)) fill(name, values);
  for (const name of [...begun, ...kept.map(([name]) => name)]) noteChange(name);
}

function fill(name, values) {
  fieldsNamed(name).forEach((field, position) => {
    if (isTickable(field)) field.checked = values.includes(field.value);
    else field.value = values[position] ?? "";
    if (isTickable(field) ? field.checked : field.value) unfold(field);
  });
}

function unfold(field) {
  for (const folded of all("details")) if (folded.contains(field)) folded.open = true;
}

// The server takes a field for changed if it differs from the base, so its entry there is spoilt.
function noteChange(name) {
  if (unsaved.size === 0) unsavedSince = Date.now();
  unsaved.add(name);
  if (!form.elements.base.value.endsWith(` ${name}:`)) form.elements.base.value += ` ${name}:`;
}

// Posts go one at a time, so that an older post never overtakes a newer one.
function sync() {
  clearTimeout(timer);
  if (!queuedPost) {
    queuedPost = lastPost.then(() => {
      queuedPost = null;
      return post();
    });
    lastPost = queuedPost;
  }
  return queuedPost;
}

// Without cookies, a reload and each of the page's links need the pass in their address.
function keepPass(address) {
  history.replaceState(null, "", address);
  const pass = new URLSearchParams(address).get("pass");
  for (const link of pass ? document.querySelectorAll('a[href^="?"]') : []) {
    const query = new URLSearchParams(link.search);
    query.set("pass", pass);
    link.setAttribute("href", `?${query}`);
  }
}

async function post() {
  const body = new URLSearchParams(new FormData(form));
  body.set("autosave", "1");
  const signal = AbortSignal.timeout?.(PATIENCE_MS);
  const response = await fetch(form.action, { method: "POST", body, signal }).catch(() => null);
  const state = await response?.json().catch(() => null);
  const refusal = form.dataset[`status${response?.status}`];
  isOffline = !state && !refusal;
  if (!state) {
    if (isOffline) timer = setTimeout(sync, RETRY_MS);
    return show(null, refusal ?? (wasHeldBack ? form.dataset.notSent : form.dataset.notSaved));
  }
  wasHeldBack = false;
  keepPass(state.address);
  const now = new FormData(form);
  const changedSince = [...unsaved].filter((name) => JSON.stringify(now.getAll(name)) !== JSON.stringify(body.getAll(name)));
  for (const [name, values] of Object.entries(state.elsewhere)) if (!changedSince.includes(name)) fill(name, values);
  if (state.settled) unsaved.clear();
  form.elements.base.value = state.base;
  [...changedSince, ...state.refused].forEach(noteChange);
  keepUnsaved();
  if (changedSince.length === 0) show(state, state.status);
}

// An exclusive option and the box for other words each clear what cannot go with them.
function clearRivals(field) {
  const inCard = [...(field.closest("fieldset")?.querySelectorAll("input") ?? [])];
  const isSole = (each) => each.type === "radio" || "exclusive" in each.dataset;
  const isGiven = (each) => each.value !== "" && (!isTickable(each) || each.checked);
  if (!isGiven(field)) return;
  for (const other of inCard) {
    if (other === field || !isTickable(other) || !isGiven(other) || !(isSole(field) || isSole(other))) continue;
    other.checked = false;
    noteChange(other.name);
  }
}

form.addEventListener("input", ({ target }) => {
  clearRivals(target);
  noteChange(target.name);
  keepUnsaved();
  if ("needed" in target.dataset) showQuestionsIfAgreed();
  if (!isOffline) status.textContent = ""; // it is not saved yet
  clearTimeout(timer);
  timer = setTimeout(() => {
    showUrgency();
    sync();
  }, isTickable(target) ? 0 : TYPING_PAUSE_MS);
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing && event.target.matches("input, select")) event.preventDefault();
});
form.addEventListener("invalid", ({ target }) => unfold(target), true);
// The browser's error page would take the place of the answers and of the emergency contact.
// A second press goes ahead, since it may be only this script that cannot get through.
form.addEventListener("submit", async (event) => {
  isLeaving = navigator.onLine && (!isOffline || wasHeldBack);
  if (isLeaving) return;
  event.preventDefault();
  wasHeldBack = true;
  await sync();
  if (!isOffline && navigator.onLine) form.requestSubmit(event.submitter);
});
addEventListener("online", () => isOffline && sync());
addEventListener("beforeunload", (event) => {
  if (unsaved.size && form.isConnected && !isLeaving && Date.now() - unsavedSince > STALL_MS) event.preventDefault();
});
document.addEventListener("visibilitychange", () => document.hidden && unsaved.size && !isLeaving && sync());
addEventListener("pageshow", (event) => {
  isLeaving = false;
  if (event.persisted) sync(); // Back has brought an older page
});

// A reload must fetch the draft, and not post an older page's answers again.
history.replaceState(null, "", form.action);
restoreUnsaved();
showQuestionsIfAgreed();
if (unsaved.size) sync();
else {
  form.classList.add("live");
  hide(form.dataset.hidden.split(" "));
}
