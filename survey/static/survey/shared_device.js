// The next person must see nothing: not after Back, and not if this one has walked away.
{
  const MINUTE_MS = 60_000;
  const RETRY_ENDING_MS = 3000;
  const stop = document.querySelector("#stop");
  const end = stop.querySelector("button");
  const warning = document.querySelector("#idle");
  let touchedAt = Date.now();

  const blank = () => document.querySelector("main").replaceChildren(stop.dataset.cleared);

  // Tries until it gets through, or the next person would find a form in the patient's name.
  const endTheLink = async (address, body) => {
    const response = await fetch(address, { method: "POST", body }).catch(() => null);
    if (response?.status === 413) endTheLink(address, new URLSearchParams({ end: "1" }));
    else if (response && response.status < 500) location.replace(address);
    else setTimeout(endTheLink, RETRY_ENDING_MS, address, body);
  };

  // The answers go along, since an urgent one may not have been saved yet.
  const finish = () => {
    const body = new URLSearchParams(new FormData(end.form));
    body.set("end", "1");
    endTheLink(end.formAction, body);
    blank();
  };

  // By the clock, since a timer stands still while the device sleeps.
  const check = () => {
    const left = touchedAt + stop.dataset.idleMinutes * MINUTE_MS - Date.now();
    warning.hidden = left > MINUTE_MS;
    if (left <= 0 && warning.isConnected) finish();
  };

  const touch = () => {
    check();
    touchedAt = Date.now();
    warning.hidden = true;
  };

  for (const type of ["pointerdown", "keydown", "input", "wheel"]) addEventListener(type, touch, { capture: true, passive: true });
  end.addEventListener("click", (event) => {
    event.preventDefault();
    finish();
  });
  setInterval(check, 1000);
  document.addEventListener("visibilitychange", check);
  addEventListener("pagehide", blank);
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
