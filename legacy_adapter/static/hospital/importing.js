// Sends an import one part at a time, so that the bar shows what has committed.
// Each answer has the counts so far, their wording, and what to say if the next answer is lost.
const form = document.getElementById("import");

async function send(part, { imported, skipped }) {
  const body = new URLSearchParams({ part, imported, skipped, csrfmiddlewaretoken: form.csrfmiddlewaretoken.value });
  if (form.force?.checked) body.set("force", "on");
  const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
  return response.json();
}

function stay(event) {
  event.preventDefault();
}

async function run(button) {
  const [bar, end] = [form.querySelector("progress"), document.getElementById("end")];
  let answer = { imported: 0, skipped: 0, if_lost: form.dataset.ifLost };
  button.disabled = true;
  bar.hidden = false;
  addEventListener("beforeunload", stay);
  for (const part of form.querySelectorAll("[name=part]")) {
    const lost = { ...answer, cause: "lost", words: answer.if_lost };
    answer = await send(part.value, answer).catch(() => lost);
    bar.value = answer.imported + answer.skipped;
    if (answer.cause) break;
  }
  removeEventListener("beforeunload", stay);

  end.firstElementChild.textContent = answer.words;
  end.firstElementChild.classList.add(answer.cause ? "bad" : "good");
  document.getElementById("preview").hidden = true;
  end.hidden = false;
}

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = form.querySelector("[type=submit]");
  if (!button.disabled) run(button);
});
