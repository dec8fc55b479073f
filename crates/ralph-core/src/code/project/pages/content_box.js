// The rectangle of the page that holds its text, controls, images and boxes, with a margin. It runs in the page.
/* exported contentBox */
function contentBox() {
  const MARGIN = 24;
  const MAX_HEIGHT = 1400;
  const root = document.documentElement;
  const boxes = [];
  const walker = document.createTreeWalker(document.body ?? root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node instanceof Element) {
      const box = node.getBoundingClientRect();
      const style = getComputedStyle(node);
      const isPainted = style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.borderTopWidth !== "0px";
      const isBackdrop = box.width >= root.clientWidth && box.height >= root.clientHeight;
      if (node.matches("img, svg, canvas, video, input, select, textarea, button") || (isPainted && !isBackdrop)) {
        boxes.push(box);
      }
    } else if (node.textContent?.trim()) {
      const range = document.createRange();
      range.selectNode(node);
      boxes.push(range.getBoundingClientRect());
    }
  }
  const seen = boxes.filter((box) => box.width > 1 && box.height > 1 && box.right + scrollX > 0 && box.bottom + scrollY > 0);
  if (seen.length === 0) return { x: 0, y: 0, width: root.clientWidth, height: 2 * MARGIN };

  const x = Math.max(0, seen.reduce((least, box) => Math.min(least, box.left), Infinity) + scrollX - MARGIN);
  const y = Math.max(0, seen.reduce((least, box) => Math.min(least, box.top), Infinity) + scrollY - MARGIN);
  const right = seen.reduce((most, box) => Math.max(most, box.right), 0) + scrollX + MARGIN;
  const bottom = seen.reduce((most, box) => Math.max(most, box.bottom), 0) + scrollY + MARGIN;
  return {
    x: Math.round(x),
    y: Math.round(y),
    width: Math.max(1, Math.round(Math.min(right, root.clientWidth) - x)),
    height: Math.max(1, Math.round(Math.min(Math.min(bottom, root.scrollHeight) - y, MAX_HEIGHT))),
  };
}
