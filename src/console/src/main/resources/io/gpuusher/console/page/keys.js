// Keyboard shortcuts. "/" focuses the filter, and the arrow keys move among the node tiles, which together
// are a single tab stop.

function inNextRow(tiles, from, direction) {
  const start = from.getBoundingClientRect();
  const ahead = direction > 0 ? tiles.slice(tiles.indexOf(from)) : tiles.slice(0, tiles.indexOf(from)).reverse();
  const top = ahead.find((tile) => tile.offsetTop !== from.offsetTop)?.offsetTop;
  const offset = (tile) => Math.abs(tile.getBoundingClientRect().left - start.left);
  return ahead.filter((tile) => tile.offsetTop === top).sort((a, b) => offset(a) - offset(b))[0];
}

function neighbour(tile, key) {
  const tiles = [...tile.parentElement.children];
  switch (key) {
    case "ArrowLeft": return tile.previousElementSibling;
    case "ArrowRight": return tile.nextElementSibling;
    case "ArrowUp": return inNextRow(tiles, tile, -1);
    case "ArrowDown": return inNextRow(tiles, tile, 1);
    case "Home": return tiles[0];
    case "End": return tiles.at(-1);
    default: return null;
  }
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea")) return;
  const next = key === "/" ? document.querySelector("#filter") : target.matches(".tile") && neighbour(target, key);
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
