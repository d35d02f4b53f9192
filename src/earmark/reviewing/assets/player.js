// Plays one doubt's clip in a loop.

const RATES = [2, 4, 8, 15, 30, 60]; // pictures a second
const REST = 600; // milliseconds on the last picture, so that the loop's end is plain
const TRAIL = 16; // pictures, over video. A longer one would hide the animals.
const CROP_HEIGHT = 3 / 4; // of its width
const FILLED = 0.7; // of the view, by a close-up's paths
const MOST_ZOOM = 5;

/** With no video to leave room for, the animals in doubt can fill the view. */
function closeUp(pictures) {
  const seen = pictures.flatMap(({ animals }) => animals.filter(Boolean));
  if (!seen.length) return pictures;
  const [left, top] = ["left", "top"].map((edge) => Math.min(...seen.map((one) => one[edge])));
  const [right, bottom] = ["right", "bottom"].map((edge) =>
    Math.max(...seen.map((one) => one[edge])),
  );
  const zoom = clamp(FILLED / Math.max(right - left, (bottom - top) / CROP_HEIGHT), 1, MOST_ZOOM);
  const moved = ([x, y]) => [
    (x - (left + right) / 2) * zoom + 1 / 2,
    (y - (top + bottom) / 2) * zoom + CROP_HEIGHT / 2,
  ];
  for (const animal of seen) {
    [animal.left, animal.top] = moved([animal.left, animal.top]);
    [animal.right, animal.bottom] = moved([animal.right, animal.bottom]);
    Object.assign(animal, { points: animal.points.map(moved), centre: moved(animal.centre) });
  }
  for (const picture of pictures) {
    picture.others = picture.others
      .map(({ track, centre }) => ({ track, centre: moved(centre) }))
      .filter(({ centre: [x, y] }) => x >= 0 && x <= 1 && y >= 0 && y <= CROP_HEIGHT);
  }
  return pictures;
}

class Player {
  #doubt = null;
  #pictures = [];
  #now = 0;
  #cut = 0;
  #sheet = null;
  #ahead = null;
  #rate = RATES.indexOf(15);
  #timer = null;
  #isPlaying = true;
  #look = { isSwapped: false, isBare: false };

  constructor() {
    const scrubber = byId("scrubber");
    scrubber.onpointerdown = scrubber.onpointermove = ({ buttons, offsetX }) => {
      const picture = Math.floor((offsetX / scrubber.clientWidth) * this.#pictures.length);
      if (buttons === 1) this.#stopAt(clamp(picture, 0, this.#pictures.length - 1));
    };
    new ResizeObserver(() => this.#draw()).observe(byId("stage"));
  }

  /** The `following` doubt's sheet is fetched now, so that it is there when its turn comes. */
  load(doubt, following) {
    const fetched = (one) => one?.sheet && Object.assign(new Image(), { src: one.sheet.name });
    this.#doubt = doubt;
    this.#pictures = doubt.sheet ? picturesOf(doubt) : closeUp(picturesOf(doubt));
    this.#cut = this.#pictures.filter(({ frame }) => frame < doubt.frame).length;
    this.#sheet = fetched(doubt);
    if (this.#sheet) this.#sheet.onload = this.#sheet.onerror = () => this.#draw();
    this.#ahead = fetched(following);
    this.#now = 0;
    this.#isPlaying = true;
    this.#run();
  }

  set look(look) {
    this.#look = look;
    this.#draw();
  }

  toggle() {
    this.#isPlaying = !this.#isPlaying;
    this.#run();
  }

  step(by) {
    this.#stopAt((this.#now + by + this.#pictures.length) % this.#pictures.length);
  }

  goToCut() {
    this.#stopAt(Math.min(this.#cut, this.#pictures.length - 1));
  }

  changeSpeed(by) {
    this.#rate = clamp(this.#rate + by, 0, RATES.length - 1);
    this.#run();
  }

  #stopAt(picture) {
    this.#now = picture;
    this.#isPlaying = false;
    this.#run();
  }

  #run() {
    clearTimeout(this.#timer);
    const isLast = this.#now === this.#pictures.length - 1;
    const advance = () => {
      this.#now = isLast ? 0 : this.#now + 1;
      this.#run();
    };
    if (this.#isPlaying)
      this.#timer = setTimeout(advance, 1000 / RATES[this.#rate] + REST * isLast);
    byId("play").textContent = this.#isPlaying ? "Pause" : "Play";
    byId("speed").textContent = `${RATES[this.#rate]} fps`;
    this.#draw();
  }

  /** For each side, its animal or null on each picture, as it is or as a swap would leave it. */
  #paths() {
    return [0, 1].map((side) =>
      this.#pictures.map(({ animals }, picture) => {
        const isExchanged = this.#look.isSwapped && picture >= this.#cut;
        return animals[isExchanged ? 1 - side : side] ?? null;
      }),
    );
  }

  #draw() {
    if (!this.#doubt) return;
    const [pen, width, height] = surface(byId("stage"));
    const scale = Math.min(width, height / CROP_HEIGHT);
    pen.translate((width - scale) / 2, (height - scale * CROP_HEIGHT) / 2);
    const hasVideo = this.#drawVideo(pen, scale);
    const [paths, sides] = [this.#paths(), sidesOf(this.#doubt)];
    const marks = new Marks(pen, scale, scale * CROP_HEIGHT);
    if (!(this.#look.isBare && hasVideo)) this.#drawMarks(marks, paths, sides, hasVideo);
    this.#drawScrubber(paths, sides);
    this.#describe(hasVideo);
  }

  #drawMarks(marks, paths, sides, hasVideo) {
    const now = this.#now;
    marks.others(this.#pictures, now);
    const pasts = paths.map((path) => path.slice(0, now + 1));
    sides.forEach(({ colour }, side) => {
      if (!hasVideo) marks.trail(paths[side], colour, 0.25);
      marks.trail(hasVideo ? pasts[side].slice(-TRAIL) : pasts[side], colour, 0.9);
    });
    // An animal that is not seen stays where it last was, unless the other side has taken over.
    const shown = pasts.map((past, side) =>
      paths[1 - side][now] && !paths[side].slice(now).some(Boolean) ? null : past.findLast(Boolean),
    );
    shown.forEach((animal, side) => {
      if (!animal) return;
      const drop = animal.centre[1] - shown[1 - side]?.centre[1];
      const [isSecond, isSeen] = [side === 1, animal === paths[side][now]];
      marks.animal(animal, sides[side], { isSecond, isSeen, isLower: drop ? drop > 0 : isSecond });
    });
  }

  /** Returns whether this picture has any. */
  #drawVideo(pen, scale) {
    const [sheet, layout] = [this.#sheet, this.#doubt.sheet];
    const tile = sheet?.complete && sheet.naturalWidth ? layout.pictures.indexOf(this.#now) : -1;
    if (tile < 0) return false;
    const width = sheet.naturalWidth / layout.columns;
    const height = width * CROP_HEIGHT;
    const [x, y] = [(tile % layout.columns) * width, Math.floor(tile / layout.columns) * height];
    pen.imageSmoothingQuality = "high";
    // Its outermost pixels are left out, as the neighbouring tiles bleed into them.
    const pixel = scale / width;
    const shown = [pixel, pixel, (width - 2) * pixel, (height - 2) * pixel];
    pen.drawImage(sheet, x + 1, y + 1, width - 2, height - 2, ...shown);
    return true;
  }

  #drawScrubber(paths, sides) {
    const [pen, width] = surface(byId("scrubber"));
    const cell = width / this.#pictures.length;
    paths.forEach((path, side) =>
      path.forEach((animal, picture) => {
        pen.fillStyle = animal ? sides[side].colour : "#e6eaee";
        const gap = this.#skipped(picture + 1) ? cell / 2 : 0;
        pen.fillRect(picture * cell, 16 + 8 * side, cell + 0.5 - gap, 6);
      }),
    );
    pen.fillStyle = themed("ink");
    pen.fillRect(this.#cut * cell - 0.5, 11, 1, 23);
    pen.font = font(11);
    pen.textAlign = "center";
    pen.fillText("cut", clamp(this.#cut * cell, 9, width - 9), 9);
    pen.lineWidth = 1.5;
    pen.strokeStyle = themed("ink");
    pen.strokeRect(this.#now * cell + 0.75, 13.5, cell - 1.5, 19);
  }

  /** Whether the clip leaps to this picture, as it does through the middle of a long doubt. */
  #skipped(picture) {
    const stride = (to) => this.#pictures[to]?.frame - this.#pictures[to - 1]?.frame;
    return stride(picture) > Math.min(stride(1), stride(this.#pictures.length - 1));
  }

  #describe(hasVideo) {
    const { frame } = this.#pictures[this.#now];
    const ahead = frame - this.#doubt.frame;
    const place = ahead ? `${number(Math.abs(ahead))} ${ahead < 0 ? "before" : "after"}` : "at";
    byId("frame").textContent = `Frame ${number(frame)} · ${place} the cut`;
    const isLoading = this.#sheet && !this.#sheet.complete;
    const isLost = this.#sheet && !this.#sheet.naturalWidth;
    const notes = [
      this.#look.isSwapped && "Shown as swapped",
      !hasVideo &&
        !isLoading &&
        (isLost ? "Paths only: the clips folder is missing" : "Paths only"),
      this.#skipped(this.#now) && "Skipping frames",
    ];
    byId("note").textContent = notes.filter(Boolean).join(" · ");
  }
}
