// Sends an import one part at a time, so that the bar shows what has committed.
const form = document.getElementById("import");
const count = (number) => number.toLocaleString("en");

async function send(part) {
  const body = new URLSearchParams({ part, csrfmiddlewaretoken: form.csrfmiddlewaretoken.value });
  const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
  return response.json();
}

function stay(event) {
  event.preventDefault();
}

async function run(button) {
  const [bar, end] = [form.querySelector("progress"), document.getElementById("end")];
  const lost = { imported: 0, skipped: 0, cause: "The server did not answer, or your login has ended." };
  let [imported, skipped, cause] = [0, 0, ""];
  button.disabled = true;
  bar.hidden = false;
  addEventListener("beforeunload", stay);
  for (const part of form.querySelectorAll("[name=part]")) {
    const answer = await send(part.value).catch(() => lost);
    imported += answer.imported;
    skipped += answer.skipped;
    bar.value = imported + skipped;
    if ((cause = answer.cause)) break;
  }
  removeEventListener("beforeunload", stay);

  const since = skipped ? ` ${count(skipped)} more had arrived already, and were skipped.` : "";
  const tally = `${count(imported)} row(s) were imported.${since}`;
  end.firstElementChild.textContent = cause ? `The import broke off. ${cause} At least ${tally} ${form.dataset.again}` : tally;
  end.firstElementChild.classList.add(cause ? "bad" : "good");
  document.getElementById("preview").hidden = true;
  end.hidden = false;
}

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = form.querySelector("[type=submit]");
  if (!button.disabled) run(button);
});
