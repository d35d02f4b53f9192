// The summary, the question, and the keys and buttons that work the page.

const answers = new Answers(refresh);
const player = new Player();
const list = new DoubtList(answers, open);
const timeline = new Timeline(answers, open);
let current = 0;
let isTrying = false; // the opposite of what the answer shows
let isBare = false;

function summarize() {
  const total = (key) => videos.reduce((sum, video) => sum + video[key], 0);
  const [tracked, swaps] = [total("tracked"), review.expectedSwaps];
  // Rounded down, so that 100% means no gap.
  const coverage = tracked
    ? `${Math.floor((1000 * tracked) / (tracked + total("missed"))) / 10}%`
    : "–";
  const figures = [
    ...(videos.length > 1
      ? [["Videos", number(videos.length), "Pick one above the timeline"]]
      : []),
    ["Tracks", number(total("tracks")), "Counted in each video"],
    [
      "Coverage",
      coverage,
      "The share of frames on which a track is seen, from its start to its end",
    ],
    ["Untracked detections", number(total("untracked")), `Besides ${number(tracked)} on tracks`],
    ["Doubts", number(doubts.length), "The moments at which tracks may have changed animals"],
    [
      "Expected swaps",
      swaps < 10 ? swaps.toFixed(1) : number(Math.round(swaps)),
      "The sum of all risks",
    ],
  ];
  for (const [name, value, title] of figures) {
    const figure = element("div", element("dt", name), element("dd", value));
    byId("summary").append(Object.assign(figure, { title }));
  }
  byId("file").textContent = byId("file").title = review.file;
  byId("command").textContent = review.command;
  document.title = `${review.file} · earmark review`;
}

function clock(seconds) {
  const padded = (value) => String(Math.floor(value) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${padded(seconds / 60)}:${padded(seconds)}`;
}

/** What each answer would say about this doubt. */
function meanings(doubt) {
  const [a, b] = doubt.tracks.map((track) => shortened(trackNames[track]));
  const from = `from frame ${number(doubt.frame)} on`;
  const unsure = "Leave the tracks as they are, undecided.";
  if (doubt.tracks.length === 1) {
    return {
      keep: `${a} stays on one animal.`,
      swap: `It is another animal ${from}: cut the track.`,
      unsure,
    };
  }
  const seen = (side, isAfter) =>
    picturesOf(doubt).some(
      ({ frame, animals }) => animals[side] && frame >= doubt.frame === isAfter,
    );
  const [ending, starting] = seen(0, false) ? [0, 1] : [1, 0];
  if (!seen(ending, true) && !seen(starting, false)) {
    const [early, late] = ending ? [b, a] : [a, b];
    const swap = `They are one animal: exchange them ${from}, which joins ${late} to ${early}.`;
    return { keep: `${early} and ${late} are different animals.`, swap, unsure };
  }
  return {
    keep: "Each colour stays on its own animal.",
    swap: `Exchange ${a} and ${b} ${from}.`,
    unsure,
  };
}

function open(place) {
  current = clamp(place, 0, doubts.length - 1);
  isTrying = false;
  const doubt = doubts[current];
  const { fps, name } = videos[doubt.video];
  const chips = sidesOf(doubt)
    .slice(0, doubt.tracks.length)
    .map((side) => {
      const chip = Object.assign(element("span", side.name), {
        className: "chip",
        title: side.name,
      });
      chip.style.setProperty("--colour", side.colour);
      return chip;
    });
  byId("place").textContent = `Doubt ${number(current + 1)} of ${number(doubts.length)}`;
  byId("reason").textContent = doubt.reason;
  byId("tracks").replaceChildren(...chips);
  byId("when").textContent = [
    `Frame ${number(doubt.frame)}`,
    fps && clock(doubt.frame / fps),
    videos.length > 1 && shortened(name),
    `risk ${risk(doubt)}`,
  ]
    .filter(Boolean)
    .join(" · ");
  for (const [answer, meaning] of Object.entries(meanings(doubt))) {
    byId(answer).lastElementChild.textContent = meaning;
  }
  player.load(doubt, doubts[current + 1]);
  refresh();
}

function refresh() {
  const [given, count] = [answers.of(current), answers.count];
  const isSwapped = (given === "swap") !== isTrying;
  for (const answer of ["keep", "swap", "unsure"]) byId(answer).ariaPressed = answer === given;
  byId("preview").ariaPressed = isSwapped;
  byId("bare").ariaPressed = isBare;
  byId("undo").disabled = !answers.canUndo;
  byId("clear").disabled = !given;
  byId("open").disabled = count === doubts.length;
  byId("progress").textContent = [
    `${number(count)} of ${number(doubts.length)} answered`,
    answers.areSaved ? count && "saved" : "not saved",
    !answers.areKept && "this browser cannot keep them, so save often",
  ]
    .filter(Boolean)
    .join(" · ");
  player.look = { isSwapped, isBare };
  list.show(current);
  timeline.show(current);
}

function give(answer) {
  answers.set(current, answer);
  open(answer ? current + 1 : current);
}

function openUnanswered() {
  const places = [...doubts.keys()].filter((place) => !answers.of(place));
  open(places.find((place) => place > current) ?? places[0] ?? current);
}

function save() {
  answers.download();
  refresh();
  byId("saved").firstElementChild.textContent =
    `${counted(answers.count, "answer")} in answers.csv`;
  byId("copy").textContent = "Copy the command";
  byId("saved").showModal();
}

// By the id of the button, if there is one: what it does, and then its keys.
const ACTIONS = {
  keep: [() => give("keep"), "k", "1"],
  swap: [() => give("swap"), "s", "2"],
  unsure: [() => give("unsure"), "u", "3"],
  clear: [() => give(""), "x", "backspace", "delete"],
  undo: [() => answers.canUndo && open(answers.undo()), "z", "ctrl z"],
  previous: [() => open(current - 1), "arrowup"],
  next: [() => open(current + 1), "arrowdown"],
  open: [openUnanswered, "n"],
  play: [() => player.toggle(), " "],
  back: [() => player.step(-1), "arrowleft"],
  forward: [() => player.step(1), "arrowright"],
  cut: [() => player.goToCut(), "c"],
  slower: [() => player.changeSpeed(-1), "-"],
  faster: [() => player.changeSpeed(1), "+", "="],
  preview: [() => ((isTrying = !isTrying), refresh()), "t"],
  bare: [() => ((isBare = !isBare), refresh()), "h"],
  help: [() => byId("keys").showModal(), "?"],
  save: [save, "ctrl s"],
};

function onKey(event) {
  const key = (event.ctrlKey || event.metaKey ? "ctrl " : "") + event.key.toLowerCase();
  const isTaken = event.target.matches("select") || (key === " " && event.target.matches("button"));
  const action = Object.values(ACTIONS).find((entry) => entry.includes(key));
  if (!action || event.altKey || isTaken || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  // A key that is held down must not answer doubts that nobody has seen.
  if (!event.repeat || key.startsWith("arrow")) action[0]();
}

function listen() {
  for (const [id, [act]] of Object.entries(ACTIONS)) {
    // A clicked button must not keep the focus, or the space bar would press it again.
    byId(id)?.addEventListener("mousedown", (event) => event.preventDefault());
    byId(id)?.addEventListener("click", act);
  }
  byId("copy").onclick = async () => {
    await navigator.clipboard.writeText(review.command);
    byId("copy").textContent = "Copied";
  };
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => answers.areSaved || event.preventDefault());
}

summarize();
if (doubts.length) {
  listen();
  open(
    Math.max(
      doubts.findIndex((_, place) => !answers.of(place)),
      0,
    ),
  );
} else {
  byId("nothing").hidden = false;
  for (const id of Object.keys(ACTIONS)) byId(id)?.setAttribute("disabled", "");
}
