// Hides the questions that do not apply. The server decides which; without this script, each
// question says when it applies.
const form = document.querySelector("form");
let latest = 0;

function hide(names) {
  for (const item of form.querySelectorAll("[data-item]")) item.hidden = names.includes(item.id);
}

async function refresh() {
  const asked = ++latest;
  const body = new URLSearchParams(new FormData(form));
  body.set("which_apply", "1");
  // If the server cannot be asked, everything shows again, with its conditions.
  const answer = await fetch(form.action, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => null);
  if (asked !== latest) return;
  form.classList.toggle("live", answer !== null);
  hide(answer ? answer.hidden : []);
}

if (form.querySelector("[data-conditional]")) {
  form.classList.add("live");
  hide(form.dataset.hidden.split(" "));
  form.addEventListener("change", refresh);
  addEventListener("pageshow", refresh); // going back restores the answers
}
