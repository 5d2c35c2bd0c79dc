// Fetches the dashboard again every few seconds, and says so when it cannot.
async function refresh() {
  const address = new URL(location.href);
  address.searchParams.set("refresh", "1"); // so that it does not keep an idle login open
  const fresh = await fetch(address, { signal: AbortSignal.timeout(10000) })
    .then((response) => {
      if (response.redirected) location.reload(); // the login has ended, or owes a code
      return response.text();
    })
    .then((html) => new DOMParser().parseFromString(html, "text/html").getElementById("live"))
    .catch(() => null);
  if (fresh) replaceKeepingFocus(document.getElementById("live"), fresh);
  document.getElementById("out-of-date").hidden = fresh !== null;
}

// A link's address and text change with the figures, so it is known by its place in its panel.
function replaceKeepingFocus(old, fresh) {
  const panel = document.activeElement.closest("#live [id]");
  const position = panel && [...panel.querySelectorAll("a")].indexOf(document.activeElement);
  old.replaceWith(fresh);
  if (!panel) return;
  const links = [...document.getElementById(panel.id).querySelectorAll("a")];
  (links[position] ?? links.at(-1))?.focus({ preventScroll: true });
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, 5000);
}

if (document.getElementById("live")) {
  setTimeout(keepFresh, 5000);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
