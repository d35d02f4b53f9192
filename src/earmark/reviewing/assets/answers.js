// The answers. The browser keeps each one, so that a closed tab or a new review loses none.

const HEADER = [
  "rank",
  "video",
  "frame",
  "tracks",
  "reason",
  "confidence",
  "answer",
  "fingerprint",
];

class Answers {
  #prefix = `earmark:${review.fingerprint}:`;
  // By video, frame and tracks: another review of the same tracks may rank a doubt elsewhere.
  #keys = doubts.map((doubt) => JSON.stringify(doubt.cells.slice(1, 4)));
  #stored = new Map();
  #history = [];
  areKept = true;

  constructor(onOtherTab) {
    try {
      for (const key of Object.keys(localStorage)) this.#take(key, localStorage.getItem(key));
    } catch {
      this.areKept = false;
    }
    addEventListener("storage", ({ key, newValue }) => {
      if (key && this.#take(key, newValue)) onOtherTab();
    });
  }

  /** "keep", "swap", "unsure" or "". */
  of(place) {
    return this.#stored.get(this.#keys[place]) ?? "";
  }

  get count() {
    return doubts.filter((_, place) => this.of(place)).length;
  }

  get areSaved() {
    return this.#state() === (this.#stored.get("saved") ?? "");
  }

  set(place, answer) {
    this.#history.push([place, this.of(place)]);
    this.#store(this.#keys[place], answer);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** Returns the place of the doubt whose answer was taken back. */
  undo() {
    const [place, answer] = this.#history.pop();
    this.#store(this.#keys[place], answer);
    return place;
  }

  download() {
    const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const rows = doubts.flatMap((doubt, place) =>
      this.of(place) ? [[...doubt.cells.slice(0, 6), this.of(place), review.fingerprint]] : [],
    );
    const lines = [HEADER, ...rows].map((row) => `${row.map(quoted).join(",")}\r\n`);
    const link = element("a");
    // The byte order mark tells Excel that the file is UTF-8.
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    link.download = "answers.csv";
    link.click();
    this.#store("saved", this.#state());
  }

  #state() {
    const given = this.#keys.filter((key) => this.#stored.get(key));
    return given
      .sort()
      .map((key) => key + this.#stored.get(key))
      .join();
  }

  #take(key, value) {
    const isOurs = key.startsWith(this.#prefix);
    if (isOurs) this.#stored.set(key.slice(this.#prefix.length), value);
    return isOurs;
  }

  #store(key, value) {
    this.#stored.set(key, value);
    try {
      if (value) localStorage.setItem(this.#prefix + key, value);
      else localStorage.removeItem(this.#prefix + key);
    } catch {
      this.areKept = false; // storage is full or forbidden
    }
  }
}
