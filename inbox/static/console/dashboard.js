// Fetches the dashboard again every few seconds, and says so when it cannot.
async function refresh() {
  const live = document.getElementById("live");
  const hasKeyboardFocus = live.querySelector(":focus-visible");
  if (!document.hidden && !hasKeyboardFocus) {
    const fresh = await fetch(location.href, { signal: AbortSignal.timeout(10000) })
      .then((response) => response.text())
      .then((html) => new DOMParser().parseFromString(html, "text/html").getElementById("live"))
      .catch(() => null);
    if (fresh) live.replaceWith(fresh);
    document.getElementById("out-of-date").hidden = fresh !== null;
  }
  setTimeout(refresh, 5000);
}

if (document.getElementById("live")) setTimeout(refresh, 5000);
