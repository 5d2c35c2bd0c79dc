// On a phone a list's rows are cards, where each cell needs its column's heading.
const headings = [...document.querySelectorAll("#result_list thead th")];
for (const cell of document.querySelectorAll("#result_list tbody td")) {
  cell.dataset.heading = headings[cell.cellIndex].querySelector(".text").textContent.trim();
  cell.classList.toggle("blank", ["", "-"].includes(cell.textContent.trim()) && !cell.children.length);
}
