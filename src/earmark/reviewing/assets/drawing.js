// The marks on a picture: the same over the video as without it.

const OUTLINE = "#14181d";
const PALE = "#d5dae0";
const OTHERS_TRAIL = 10; // pictures

/** The convex hull, by Andrew's monotone chain. */
function hull(points) {
  const sorted = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
  return [sorted, [...sorted].reverse()].flatMap((run) => {
    const chain = [];
    for (const point of run) {
      while (chain.length > 1 && turn(chain.at(-2), chain.at(-1), point) <= 0) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  });
}

class Marks {
  /** `scale` is the crop's width on the screen. */
  constructor(pen, scale, height) {
    Object.assign(this, { pen, scale, height });
    pen.lineJoin = pen.lineCap = "round";
    pen.textAlign = "center";
    pen.textBaseline = "middle";
  }

  others(pictures, now) {
    const recent = pictures.slice(Math.max(now - OTHERS_TRAIL, 0), now + 1);
    this.pen.font = font(11);
    for (const { track, centre } of pictures[now].others) {
      const colour = track < 0 ? PALE : trackColour(track);
      if (track >= 0) {
        const own = recent.flatMap(({ others }) => others.filter((one) => one.track === track));
        this.line(
          own.map((one) => one.centre),
          colour,
          1.5,
          0.4,
        );
      }
      this.pen.globalAlpha = 0.65;
      this.dot(centre, colour, 3);
      const name = track < 0 ? "untracked" : trackNames[track];
      this.label(name, centre[0] * this.scale, centre[1] * this.scale - 13, OUTLINE, PALE, 14);
    }
  }

  /** `path` has the animal, or null, on each picture. It is dashed across what is not seen. */
  trail(path, colour, alpha) {
    let last = -1;
    path.forEach((animal, picture) => {
      if (!animal) return;
      if (last >= 0) {
        this.pen.setLineDash(picture - last > 1 ? [3, 6] : []);
        this.line([path[last].centre, animal.centre], colour, 2, alpha);
      }
      last = picture;
    });
    this.pen.setLineDash([]);
  }

  /** The second side has square nodes, so that colour is not the only sign. */
  animal(animal, { name, colour }, { isSecond, isSeen, isLower }) {
    const { left, top, right, bottom, points } = animal;
    const corners = [
      [left, top],
      [right, top],
      [right, bottom],
      [left, bottom],
    ];
    const outline = points.length ? hull(points) : corners;
    const { pen, scale } = this;
    pen.setLineDash(isSeen ? [] : [3, 5]);
    this.line([...outline, ...outline.slice(0, 1)], colour, points.length ? 1.25 : 2, 0.8);
    pen.setLineDash([]);
    pen.globalAlpha = isSeen ? 1 : 0.45;
    const radius = points.length === 1 ? 6 : points.length > 10 ? 2.75 : 3.75;
    for (const point of points) this.dot(point, colour, radius, isSecond);
    pen.font = font(12, 600);
    const y = isLower ? bottom * scale + 20 : top * scale - 20;
    const text = isSeen ? shortened(name) : `${shortened(name)} (last seen)`;
    pen.globalAlpha = isSeen ? 1 : 0.7;
    const ink = colour === DARKEST ? "white" : "black";
    this.label(text, animal.centre[0] * scale, y, colour, ink, 18);
  }

  line(points, colour, width, alpha) {
    const { pen, scale } = this;
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x * scale, y * scale);
    pen.stroke();
  }

  dot([x, y], colour, radius, isSquare = false) {
    const { pen, scale } = this;
    Object.assign(pen, { fillStyle: colour, strokeStyle: OUTLINE, lineWidth: 1 });
    pen.beginPath();
    pen.roundRect(
      x * scale - radius,
      y * scale - radius,
      2 * radius,
      2 * radius,
      isSquare ? 0 : radius,
    );
    pen.fill();
    pen.stroke();
  }

  label(text, x, y, ground, ink, height) {
    const { pen } = this;
    text = shortened(text, 36);
    const width = pen.measureText(text).width + height / 2;
    x = clamp(x, width / 2, this.scale - width / 2);
    y = clamp(y, height / 2, this.height - height / 2);
    pen.fillStyle = ground;
    pen.beginPath();
    pen.roundRect(x - width / 2, y - height / 2, width, height, 3);
    pen.fill();
    pen.fillStyle = ink;
    pen.fillText(text, x, y + 0.5);
  }
}
