// Shows the chosen call, and moves between calls by key. All that comes from a run is set as text.
(() => {
  const { calls, texts } = JSON.parse(document.getElementById("calls").textContent);
  const panel = document.getElementById("call");
  const marks = (within) => [...within.querySelectorAll("button.mark")];
  const middle = (mark) => mark.getBoundingClientRect().left;
  let chosen = null;

  function readable(body) {
    if (/^\s*[[{]/.test(body)) {
      try {
        // Parsing would round the long ids that some clouds send as numbers.
        return /\d{16}/.test(body) ? body : JSON.stringify(JSON.parse(body), null, 2);
      } catch {
        return body;
      }
    }
    if (/^[\w.%]+=\S*$/.test(body)) {
      return [...new URLSearchParams(body)].map(([name, value]) => `${name} = ${value}`).join("\n");
    }
    if (!body.startsWith("<")) return body || "(no body)";
    let depth = 0;
    const indented = (line) => {
      if (line.startsWith("</")) depth = Math.max(depth - 1, 0);
      const text = "  ".repeat(Math.min(depth, 12)) + line;
      if (/^<\w[^<]*>$/.test(line) && !line.endsWith("/>")) depth += 1;
      return text;
    };
    return body.split(/(?<=>)(?=<)/).map(indented).join("\n");
  }

  function enter(mark) {
    marks(mark.closest(".chart")).forEach((other) => (other.tabIndex = other === mark ? 0 : -1));
    mark.focus({ preventScroll: true });
    mark.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function show(mark) {
    const call = calls[mark.id];
    const fields = { ...call, request: readable(texts[call.request]), reply: readable(texts[call.reply]) };
    panel.querySelectorAll("[data-field]").forEach((slot) => (slot.textContent = fields[slot.dataset.field]));
    chosen?.removeAttribute("aria-current");
    (chosen = mark).setAttribute("aria-current", "true");
    panel.hidden = false;
    enter(mark);
  }

  function close() {
    panel.hidden = true;
    chosen?.removeAttribute("aria-current");
    chosen?.focus();
    chosen = null;
  }

  function neighbour(mark, key) {
    const lane = mark.closest(".lane");
    const row = marks(lane);
    const lanes = [...lane.parentElement.querySelectorAll(".lane:has(button.mark)")];
    const nearest = (other) =>
      other && marks(other).sort((a, b) => Math.abs(middle(a) - middle(mark)) - Math.abs(middle(b) - middle(mark)))[0];
    const inTime = () => marks(lane.parentElement).sort((a, b) => calls[a.id].number - calls[b.id].number);
    const step = (list, by) => list[list.indexOf(mark) + by];
    const moves = {
      ArrowLeft: () => step(row, -1),
      ArrowRight: () => step(row, 1),
      ArrowUp: () => nearest(lanes[lanes.indexOf(lane) - 1]),
      ArrowDown: () => nearest(lanes[lanes.indexOf(lane) + 1]),
      Home: () => row[0],
      End: () => row.at(-1),
      p: () => step(inTime(), -1),
      n: () => step(inTime(), 1),
    };
    return Object.hasOwn(moves, key) ? (moves[key]() ?? mark) : null;
  }

  function follow(hash) {
    const mark = document.getElementById(hash.slice(1));
    if (!mark?.matches("button.mark")) return false;
    show(mark);
    return true;
  }

  document.addEventListener("click", (event) => {
    const target = event.target.closest("button.mark, #call button, a[href^='#']");
    if (target?.matches(".mark")) show(target);
    else if (target?.matches("button")) close();
    else if (target && follow(target.hash)) event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return close();
    const plain = !(event.altKey || event.ctrlKey || event.metaKey);
    const next = plain && event.target.matches("button.mark") && neighbour(event.target, event.key);
    if (!next) return;
    event.preventDefault();
    (panel.hidden ? enter : show)(next);
  });
  follow(location.hash);
})();
