// Leaves for the login page when the login has ended. The server keeps the time, for all tabs.
(() => {
  const { url, loginUrl, warningText } = document.currentScript.dataset;
  const first = JSON.parse(document.getElementById("login-time").textContent);
  const limit = first.limit * 1000;
  const gap = Math.min(15000, limit / 10); // between two questions to the server
  const notice = Math.min(60000, limit / 3);
  const warning = document.body.appendChild(document.createElement("p"));
  Object.assign(warning, { id: "idle-warning", className: "banner warn", hidden: true, textContent: warningText });
  warning.setAttribute("role", "alert");

  // By the wall clock, as timers stand still while a computer sleeps.
  let endsAt, askedAt = Date.now(), activeAt = askedAt, reportedAt = askedAt;

  function believe({ left, at_most }) {
    endsAt = Date.now() + Math.min(left, at_most) * 1000;
    warning.hidden = left * 1000 > notice;
  }

  function leave() {
    document.body.replaceChildren(); // at once, however long the login page takes
    location.replace(`${loginUrl}?${new URLSearchParams({ next: location.pathname + location.search })}`);
  }

  async function isLoggedIn(wasActive) {
    askedAt = Date.now();
    try {
      const options = { redirect: "manual", signal: AbortSignal.timeout(10000) };
      const response = await fetch(wasActive ? url : `${url}?refresh=1`, options);
      if (response.type === "opaqueredirect") return false;
      const answer = await response.json();
      if (wasActive) reportedAt = askedAt;
      believe(answer);
      return answer.user === first.user;
    } catch {
      // With the server out of reach, the page stays only for someone who is working in it.
      return Date.now() < Math.max(endsAt, activeAt + limit);
    }
  }

  async function watch() {
    const now = Date.now(), wasActive = activeAt > reportedAt, isNear = endsAt - now < notice;
    const isDue = now - askedAt >= gap ? wasActive || isNear : now >= endsAt || (wasActive && isNear);
    if (isDue && !(await isLoggedIn(wasActive))) leave();
    else setTimeout(watch, 1000);
  }

  for (const type of ["keydown", "input", "pointerdown", "wheel"]) {
    addEventListener(type, () => (activeAt = Date.now()), { capture: true, passive: true });
  }
  // A form may change the session's key, and a question under the old one would drop the cookie.
  addEventListener("submit", () => (askedAt = reportedAt = Date.now()));
  believe(first);
  watch();
})();
