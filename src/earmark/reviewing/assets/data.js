// The review that page_data.py packed, and what all parts of the page share.

const byId = (id) => document.getElementById(id);
const review = JSON.parse(byId("data").textContent);
const { doubts, videos, trackNames, units } = review;

// Okabe and Ito's colours, which people with any common colour blindness can tell apart.
const DARKEST = "#0072b2";
const COLOURS = ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", DARKEST, "#d55e00"];
const HUES = ["blue", "warm", "green", "pink", "warm", "blue", "warm"];
const trackColour = (track) => COLOURS[track % COLOURS.length];
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const font = (size, weight = 400) =>
  `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const shortened = (text, most = 24) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function risk(doubt) {
  const percent = 100 * (1 - doubt.confidence);
  return percent < 1 ? "<1%" : percent > 99 ? ">99%" : `${Math.round(percent)}%`;
}

/** Names only ever reach the page through here, textContent or a canvas, and so stay text. */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** A cleared context in CSS pixels, as sharp as the screen, with its width and height. */
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return [pen, width, height];
}

function unpack(text, Type) {
  return new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

/** The names and colours of a doubt's two sides. A cut track's second side is its new part. */
function sidesOf(doubt) {
  const [first, second = first] = doubt.tracks;
  const [hue, otherHue] = [first, second].map((track) => HUES[track % HUES.length]);
  // The two must be told apart at a glance, which matters more than the second's usual colour.
  const contrast = COLOURS[HUES.indexOf(hue === "warm" ? "blue" : "warm")];
  return [
    { name: trackNames[first], colour: trackColour(first) },
    {
      name: doubt.tracks.length > 1 ? trackNames[second] : "new track",
      colour: hue === otherHue ? contrast : trackColour(second),
    },
  ];
}

/** A doubt's pictures: the frame, its animals or null, and the others. The crop is 1 wide. */
function picturesOf(doubt) {
  const boxes = unpack(doubt.boxes, Int16Array);
  const nodes = unpack(doubt.nodes, Uint8Array);
  let box = 0;
  let node = 0;

  function nextAnimal() {
    const corners = boxes.subarray(box, (box += 4));
    if (corners[0] === units.noBox) return null;
    const [left, top, right, bottom] = Array.from(corners, (value) => value / units.crop);
    const [width, height] = [right - left, bottom - top];
    const points = [];
    for (const end = node + 2 * doubt.nNodes; node < end; node += 2) {
      const [x, y] = [nodes[node], nodes[node + 1]];
      if (x === units.noNode || y === units.noNode) continue;
      points.push([left + (width * x) / units.box, top + (height * y) / units.box]);
    }
    return { left, top, right, bottom, points, centre: [left + width / 2, top + height / 2] };
  }

  const pictures = Array.from(unpack(doubt.frames, Float64Array), (frame) => ({
    frame,
    animals: doubt.tracks.map(nextAnimal),
    others: [],
  }));
  const tracks = unpack(doubt.otherTracks, Int32Array);
  const places = unpack(doubt.otherPlaces, Int16Array);
  unpack(doubt.otherPictures, Uint8Array).forEach((picture, row) => {
    const centre = [places[2 * row] / units.crop, places[2 * row + 1] / units.crop];
    pictures[picture].others.push({ track: tracks[row], centre });
  });
  return pictures;
}
