// The element that reaches furthest to the right, apart from those in a box that scrolls by itself. It runs in the page.
/* exported widestElement */
function widestElement() {
  /** @param {Element} element */
  const rightEdge = (element) => {
    const box = element.getBoundingClientRect();
    const clips = getComputedStyle(element).overflowX !== "visible";
    return clips ? box.right : Math.max(box.right, box.left + element.scrollWidth);
  };
  /** @type {Element} */
  let widest = document.body;
  for (;;) {
    const edge = rightEdge(widest);
    const child = [...widest.children].find((child) => rightEdge(child) >= edge - 1);
    if (!child) return widest;
    widest = child;
  }
}
