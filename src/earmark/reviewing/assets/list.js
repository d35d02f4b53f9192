// The list of doubts. Only the rows in sight exist, so its length costs nothing.

const ROW_HEIGHT = 42;

class DoubtList {
  #box = byId("list");
  #answers;
  #current = -1;

  constructor(answers, onChoice) {
    this.#answers = answers;
    const rows = byId("rows");
    rows.style.height = `${doubts.length * ROW_HEIGHT}px`;
    rows.onclick = ({ target }) => {
      const row = target.closest(".row");
      if (row) onChoice(row.ariaPosInSet - 1);
    };
    this.#box.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.#box);
  }

  show(place) {
    const [box, top] = [this.#box, place * ROW_HEIGHT];
    if (place !== this.#current) {
      box.scrollTop = clamp(
        box.scrollTop,
        top + 2 * ROW_HEIGHT - box.clientHeight,
        top - ROW_HEIGHT,
      );
    }
    this.#current = place;
    this.#draw();
  }

  #draw() {
    const first = Math.floor(this.#box.scrollTop / ROW_HEIGHT);
    const shown = doubts.slice(first, first + Math.ceil(this.#box.clientHeight / ROW_HEIGHT) + 1);
    byId("rows").replaceChildren(...shown.map((doubt, offset) => this.#row(doubt, first + offset)));
  }

  #row(doubt, place) {
    const answer = this.#answers.of(place);
    const names = doubt.tracks.map((track) => trackNames[track]).join(", ");
    const what = [`${doubt.reason} at ${number(doubt.frame)}`, element("small", names)];
    const cells = [[place + 1], what, [risk(doubt)], [answer]];
    const row = element("div", ...cells.map((cell) => element("span", ...cell)));
    row.className = `row ${answer}`;
    row.role = "option";
    row.ariaSelected = place === this.#current;
    row.ariaPosInSet = place + 1;
    row.ariaSetSize = doubts.length;
    Object.assign(row.style, { top: `${place * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
    return row;
  }
}
