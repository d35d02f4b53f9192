// One video's tracks and gaps, with its doubts above them. It zooms, and a click opens a doubt.

const MARKS_HEIGHT = 22;
const AXIS_HEIGHT = 15;
const NAMES_WIDTH = 84;
const NAMED_LANE = 11; // pixels that a lane needs for its name
const COLOURED_LANE = 3; // and for its colour: thinner ones would blur into brown
const FEWEST_FRAMES = 40;
const REACH = 12; // pixels within which a click finds a doubt

/** Each track with its span and its runs, in the file's order. */
function tracksOf(video) {
  const firsts = unpack(video.runFirsts, Float64Array);
  const lasts = unpack(video.runLasts, Float64Array);
  const tracks = [];
  unpack(video.runTracks, Int32Array).forEach((track, run) => {
    if (tracks.at(-1)?.track !== track) tracks.push({ track, first: firsts[run], runs: [] });
    tracks.at(-1).runs.push([firsts[run], lasts[run] + 1]);
    tracks.at(-1).end = lasts[run] + 1;
  });
  return tracks;
}

/** Tracks that follow one another share a lane, so there are only as many as live at once. */
function packedLanes(tracks) {
  const lanes = [];
  for (const track of [...tracks].sort((a, b) => a.first - b.first)) {
    const free = lanes.find((lane) => lane.at(-1).end <= track.first);
    if (free) free.push(track);
    else lanes.push([track]);
  }
  return lanes;
}

class Timeline {
  #box = byId("timeline");
  #answers;
  #video = -1;
  #tracks = [];
  #lanes = [];
  #places = []; // of this video's doubts
  #current = -1;
  #left = 0;
  #from = 0;
  #to = 1;

  constructor(answers, onChoice) {
    this.#answers = answers;
    const picker = byId("video");
    const names = videos.map((video) => video.name);
    const areDistinct = new Set(names).size === names.length;
    for (const video of videos) picker.add(new Option(areDistinct ? video.name : video.path));
    picker.disabled = videos.length < 2;
    picker.onchange = () => {
      this.#open(picker.selectedIndex);
      picker.blur();
    };
    byId("whole").onclick = () => this.#view(...this.#whole());
    this.#listen(onChoice);
    new ResizeObserver(() => this.#video >= 0 && this.#view(this.#from, this.#to)).observe(
      this.#box,
    );
    if (videos.length) this.#open(0);
  }

  show(place) {
    const { video, frame } = doubts[place];
    const half = (this.#to - this.#from) / 2;
    const hasMoved = place !== this.#current;
    this.#current = place;
    if (hasMoved && video !== this.#video) this.#open(video);
    else if (hasMoved && (frame < this.#from || frame >= this.#to))
      this.#view(frame - half, frame + half);
    else this.#drawMarks();
  }

  #listen(onChoice) {
    const box = this.#box;
    let grip = null;
    box.onpointerdown = ({ offsetX, pointerId }) => {
      grip = { x: offsetX, frame: this.#frameAt(offsetX), isDrag: false };
      box.setPointerCapture(pointerId);
    };
    box.onpointermove = ({ offsetX, offsetY }) => {
      if (grip && (grip.isDrag ||= Math.abs(offsetX - grip.x) > 3)) {
        const shift = grip.frame - this.#frameAt(offsetX);
        this.#view(this.#from + shift, this.#to + shift);
      }
      this.#point(offsetX, offsetY);
    };
    box.onpointerup = ({ offsetX }) => {
      const place = grip && !grip.isDrag ? this.#doubtAt(offsetX) : undefined;
      grip = null;
      if (place !== undefined) onChoice(place);
    };
    box.onpointerleave = () => this.#point();
    box.onwheel = (event) => {
      event.preventDefault();
      const [pivot, span] = [this.#frameAt(event.offsetX), this.#to - this.#from];
      const factor = Math.max(Math.exp(event.deltaY / 250), FEWEST_FRAMES / span);
      this.#view(pivot - (pivot - this.#from) * factor, pivot + (this.#to - pivot) * factor);
    };
    this.#point();
  }

  #open(index) {
    const video = videos[index];
    this.#video = byId("video").selectedIndex = index;
    this.#tracks = tracksOf(video);
    this.#places = [...doubts.keys()].filter((place) => doubts[place].video === index);
    byId("counts").textContent = [
      `frames ${number(video.span[0])} to ${number(video.span[1])}`,
      counted(video.tracks, "track"),
      counted(this.#places.length, "doubt"),
    ].join(" · ");
    this.#view(...this.#whole());
  }

  #whole() {
    const [first, last] = videos[this.#video].span;
    return [first, last + 1];
  }

  #view(from, to) {
    const [first, end] = this.#whole();
    const span = Math.min(to - from, end - first);
    this.#from = clamp(from, first, end - span);
    this.#to = this.#from + span;
    byId("whole").hidden = span === end - first;
    const haveRoom = this.#tracks.length * NAMED_LANE <= this.#lanesHeight();
    this.#lanes = haveRoom ? this.#tracks.map((track) => [track]) : packedLanes(this.#tracks);
    this.#left = haveRoom ? NAMES_WIDTH : 0;
    this.#drawLanes();
    this.#drawMarks();
  }

  #lanesHeight() {
    return this.#box.clientHeight - MARKS_HEIGHT - AXIS_HEIGHT;
  }

  /** A function from a frame to its place. */
  #scale() {
    const perFrame = (this.#box.clientWidth - this.#left) / (this.#to - this.#from);
    return (frame) => this.#left + (frame - this.#from) * perFrame;
  }

  #frameAt(x) {
    const share = (x - this.#left) / (this.#box.clientWidth - this.#left);
    return this.#from + share * (this.#to - this.#from);
  }

  /** Of those on the nearest pixel, the most doubtful. */
  #doubtAt(x) {
    const at = this.#scale();
    let [found, least] = [undefined, REACH];
    for (const place of this.#places) {
      const distance = Math.round(Math.abs(at(doubts[place].frame) - x));
      if (distance < least) [found, least] = [place, distance];
    }
    return found;
  }

  #point(x, y) {
    let words = ["Click a mark to open its doubt. Scroll to zoom, drag to move."];
    if (x >= this.#left) {
      const [frame, place] = [Math.floor(this.#frameAt(x)), this.#doubtAt(x)];
      const lane = Math.floor(((y - MARKS_HEIGHT) / this.#lanesHeight()) * this.#lanes.length);
      const under = this.#lanes[lane]?.find(({ first, end }) => first <= frame && frame < end);
      words = [
        place !== undefined && `doubt ${number(place + 1)}`,
        under && trackNames[under.track],
        `frame ${number(frame)}`,
      ];
    }
    byId("pointed").textContent = words.filter(Boolean).join(" · ");
  }

  #drawLanes() {
    const [pen, width, height] = surface(byId("lanes"));
    const [at, pitch] = [this.#scale(), this.#lanesHeight() / this.#lanes.length];
    const thickness = clamp(0.75 * pitch, Math.min(pitch, 1), 14);
    const bar = (first, end, y) => {
      const [left, right] = [Math.max(at(first), this.#left), Math.min(at(end), width)];
      if (left < right)
        pen.fillRect(left, y - thickness / 2, Math.max(right - left, 0.5), thickness);
    };
    pen.font = font(11);
    pen.textBaseline = "middle";
    this.#lanes.forEach((lane, index) => {
      const y = MARKS_HEIGHT + (index + 0.5) * pitch;
      for (const { track, first, end, runs } of lane) {
        pen.fillStyle = "#e6eaee";
        bar(first, end, y);
        pen.fillStyle = pitch < COLOURED_LANE ? "#7f9bb3" : trackColour(track);
        for (const run of runs) bar(...run, y);
      }
      pen.fillStyle = themed("quiet");
      if (this.#left) pen.fillText(shortened(trackNames[lane[0].track], 13), 0, y, this.#left - 6);
    });
    pen.fillStyle = themed("quiet");
    if (this.#left) pen.fillText("doubts", 0, MARKS_HEIGHT / 2 + 2);
    const least = Math.max(((this.#to - this.#from) * 120) / width, 1);
    const step = [1, 2, 5, 10]
      .map((n) => n * 10 ** Math.floor(Math.log10(least)))
      .find((n) => n >= least);
    for (let tick = Math.ceil(this.#from / step); tick * step < this.#to; tick++) {
      const [x, text] = [at(tick * step), number(tick * step || 0)];
      pen.fillRect(x, height - AXIS_HEIGHT + 1, 1, 5);
      if (x + 4 + pen.measureText(text).width < width) pen.fillText(text, x + 4, height - 6);
    }
  }

  /** A mark is as tall as its doubt is large, and takes the colour of its answer. */
  #drawMarks() {
    const [pen, , height] = surface(byId("marks"));
    const at = this.#scale();
    const colours = {
      keep: themed("keep"),
      swap: themed("swap"),
      unsure: "#b4bcc5",
      "": themed("ink"),
    };
    const thickness = this.#places.length > 300 ? 1 : 3;
    for (const place of [...this.#places].reverse()) {
      const x = at(doubts[place].frame);
      const size = 4 + (MARKS_HEIGHT - 10) * Math.min(2 * (1 - doubts[place].confidence), 1);
      pen.fillStyle = colours[this.#answers.of(place)];
      if (x >= this.#left)
        pen.fillRect(x - thickness / 2, MARKS_HEIGHT - 1 - size, thickness, size);
    }
    const current = doubts[this.#current];
    if (current?.video !== this.#video || at(current.frame) < this.#left) return;
    const x = at(current.frame);
    pen.fillStyle = "white";
    pen.fillRect(x - 1.5, MARKS_HEIGHT, 3, height - AXIS_HEIGHT - MARKS_HEIGHT);
    pen.fillStyle = themed("ink");
    pen.fillRect(x - 0.5, 0, 1, height - AXIS_HEIGHT);
    pen.fill(new Path2D(`M${x - 6} 0h12l-6 7z`));
  }
}
