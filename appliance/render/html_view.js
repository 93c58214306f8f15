// Pointing at a box or at its text lights both; a click brings the other into view.
const twins = (event) => {
  const key = event.target.closest("[data-key]")?.dataset.key;
  return key ? [...document.querySelectorAll(`[data-key="${key}"]`)] : [];
};
let lit = [];
document.addEventListener("pointerover", (event) => {
  lit.forEach((element) => element.classList.remove("lit"));
  lit = twins(event);
  lit.forEach((element) => element.classList.add("lit"));
});
document.addEventListener("click", (event) => {
  if (!getSelection().isCollapsed || event.target.closest("a")) return;
  twins(event)
    .find((element) => !element.contains(event.target))
    ?.scrollIntoView({ behavior: "smooth", block: "nearest" });
});
