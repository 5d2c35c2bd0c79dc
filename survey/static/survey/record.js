// The hospital's chart gives the patient number after "#", which the browser sends to no server.
function postTheNumber() {
  const form = document.getElementById("by-number");
  if (!form || location.hash.length < 2) return;
  form.elements.patno.value = decodeURIComponent(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  form.submit();
}

postTheNumber();
addEventListener("hashchange", postTheNumber);
document.getElementById("print")?.addEventListener("click", () => print());
