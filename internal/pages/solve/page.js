const pause = 450; // milliseconds before a reply, or before a wrong move goes back
const letters = "PNBRQKpnbrqk"; // in the order of the shapes
const roles = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };
const $ = id => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const shape = man => man === "." ? "" : `<svg viewBox="0 0 100 100"><use href="#piece${letters.indexOf(man)}"/></svg>`;
const nameOf = i => "abcdefgh"[i % 8] + (1 + (i >> 3));
const indexOf = name => "abcdefgh".indexOf(name[0]) + 8 * (name[1] - 1);

// What was solved is kept by position, so it outlasts a page that is made again.
const memory = {
  get: problem => {
    try { return problem.result ?? localStorage.getItem("chessmill " + problem.key); } catch { return null; }
  },
  set: (problem, result) => {
    problem.result = result;
    try { localStorage.setItem("chessmill " + problem.key, result); } catch { /* a browser may forbid it */ }
  },
};

// now is the attempt at the problem on the board. Its turn is null while no move is taken.
let now, timer, drag;
const later = step => { timer = setTimeout(step, pause); };
const isOwn = man => man !== "." && (man < "a") === (now.problem.solver === "White");
const legal = prefix => now.turn ? now.turn.legal.split(" ").filter(move => move.startsWith(prefix)) : [];

const squares = Array.from({ length: 64 }, (_, i) => {
  const square = make("button");
  square.dataset.square = nameOf(i);
  return square;
});

function turnBoard(solver) {
  $("board").replaceChildren(...squares.map((_, place) => {
    const square = squares[place ^ (solver === "White" ? 56 : 7)], [file, rank] = square.dataset.square;
    delete square.dataset.file;
    delete square.dataset.rank;
    if (place >= 56) square.dataset.file = file;
    if (place % 8 === 0) square.dataset.rank = rank;
    return square;
  }));
}

function draw(view = now.view, marks = "last") {
  const targets = now.chosen ? legal(now.chosen).map(move => move.slice(2, 4)) : [];
  const hinted = now.turn ? now.turn.right[0].move.slice(0, 2 * now.hints) : "";
  squares.forEach((square, i) => {
    const name = nameOf(i), man = view.men[i], ends = move => [move?.slice(0, 2), move?.slice(2, 4)].includes(name);
    const classes = {
      dark: (i + (i >> 3)) % 2 === 0, own: now.turn && isOwn(man), taken: man !== ".", check: name === view.check,
      [marks]: ends(view.move), hinted: ends(hinted), chosen: name === now.chosen, target: targets.includes(name),
    };
    square.className = Object.keys(classes).filter(key => classes[key]).join(" ");
    square.setAttribute("aria-label", man === "." ? name : `${name} ${man < "a" ? "white" : "black"} ${roles[man.toLowerCase()]}`);
    if (square.dataset.man !== man) square.innerHTML = shape(square.dataset.man = man);
  });
  $("hint").disabled = !now.turn;
}

function say(text, mood = "") {
  Object.assign($("status"), { textContent: text, className: mood });
}

function show(problem) {
  clearTimeout(timer);
  now = { problem, step: 0, hints: 0, view: problem.start, turn: problem.open ? null : problem.turns[0] };
  turnBoard(problem.solver);
  $("task").textContent = `${problems.indexOf(problem) + 1}. ${problem.solver} to move`;
  $("origin").textContent = problem.origin;
  Object.assign($("link"), { href: problem.url, hidden: !problem.url });
  $("answer").replaceChildren();
  $("promotion").hidden = true;
  say(problem.open ? "Who stands better? More than one move is good here." : "Find the best move.");
  const theme = $("theme").value;
  history.replaceState(null, "", `#${problems.indexOf(problem) + 1}${theme && "/" + encodeURIComponent(theme)}`);
  draw();
  drawList();
}

function showAnswer(result) {
  const { problem } = now;
  const lines = [problem.solution, problem.themes.join(", "), ...problem.notes];
  $("answer").replaceChildren(...lines.filter(Boolean).map(textContent => make("p", { textContent })));
  if (!memory.get(problem)) memory.set(problem, result); // what was once given away is never solved
  drawList();
}

function play(move) {
  const { turn, problem } = now, right = turn.right.find(view => view.move === move);
  Object.assign(now, { turn: null, chosen: null });
  if (!right) return takeBack(move, turn);
  draw(now.view = right);
  if (right !== turn.right[0] || !turn.reply) {
    say(right === turn.right[0] ? "Solved." : "Solved: that mates too.", "good");
    return showAnswer("solved");
  }
  say("Right. Keep going.", "good");
  later(() => {
    Object.assign(now, { view: turn.reply, turn: problem.turns[++now.step], hints: 0 });
    draw();
  });
}

function takeBack(move, turn) {
  const men = [...now.view.men], from = indexOf(move), to = indexOf(move.slice(2));
  [men[from], men[to]] = [isOwn(men[to]) ? men[to] : ".", men[from]];
  draw({ men, move }, "wrong");
  say("That is not it. Try again.", "bad");
  later(() => {
    now.turn = turn;
    draw();
  });
}

function reveal() {
  show(now.problem);
  now.turn = null;
  draw();
  say("This is the solution.");
  showAnswer("seen");
  const views = now.problem.turns.flatMap(turn => [turn.right[0], turn.reply]).filter(Boolean);
  const step = () => {
    draw(now.view = views.shift());
    if (views.length) timer = setTimeout(step, 2 * pause);
  };
  later(step);
}

function hint() {
  now.hints = Math.min(now.hints + 1, 2);
  const role = roles[now.turn.right[0].move[4]];
  say(now.hints === 1 ? "Move the marked piece." : `Move it to the marked square${role ? `, and make it a ${role}` : ""}.`);
  draw();
}

// moveTo plays the chosen man to a square, and tells whether it can go there.
function moveTo(name) {
  const moves = now.chosen ? legal(now.chosen + name) : [];
  if (moves.length === 1) play(moves[0]);
  if (moves.length > 1) offerPromotions(now.chosen + name);
  return moves.length > 0;
}

function offerPromotions(move) {
  $("promotion").replaceChildren(...[..."qrbn"].map(role => make("button", {
    innerHTML: shape(isOwn(role) ? role : role.toUpperCase()), title: roles[role], value: move + role,
  })));
  $("promotion").hidden = false;
}

function touch(name) {
  if (!now.turn || !$("promotion").hidden || moveTo(name)) return;
  now.chosen = isOwn(now.view.men[indexOf(name)]) && name !== now.chosen ? name : null;
  draw();
}

const squareAt = event => document.elementFromPoint(event.clientX, event.clientY)?.dataset.square;

// A move is two taps, or a drag. Only a man of the solver's is taken up as the finger comes
// down: on any other square, that may be the start of a scroll.
let pressed;
$("board").onpointerdown = event => {
  const name = event.target.dataset.square;
  if (!name || event.button !== 0 || !event.isPrimary) return;
  const takesUp = event.target.classList.contains("own") && name !== now.chosen;
  pressed = takesUp ? null : name;
  if (takesUp) touch(name);
  if (now.chosen === name) drag = { style: event.target.firstChild.style, x: event.clientX, y: event.clientY };
};
onpointermove = event => {
  if (drag) drag.style.translate = `${event.clientX - drag.x}px ${event.clientY - drag.y}px`;
};
onpointerup = onpointercancel = event => {
  const name = event.type === "pointerup" && squareAt(event);
  if (drag) drag.style.translate = "";
  if (name && name === pressed) touch(name);
  else if (name && drag) moveTo(name);
  drag = pressed = null;
};
// A click that no pointer made comes from the keyboard.
$("board").onclick = event => event.detail === 0 && event.target.dataset.square && touch(event.target.dataset.square);
// Not a click, as the tap that opens this choice ends on it. Beside the pieces, it is called off.
const promote = event => {
  const move = event.target.closest("button")?.value;
  $("promotion").hidden = true;
  if (move) play(move);
};
$("promotion").onpointerdown = promote;
$("promotion").onclick = event => event.detail === 0 && promote(event);

const listed = () => problems.filter(problem => !$("theme").value || problem.themes.includes($("theme").value));

function drawList() {
  const all = listed(), solvable = all.filter(problem => !problem.open);
  $("list").replaceChildren(...all.map(problem => make("button", {
    textContent: problems.indexOf(problem) + 1, className: memory.get(problem) ?? "", title: memory.get(problem) ?? "",
    ariaCurrent: problem === now.problem ? "true" : null, onclick: () => visit(problem),
  })));
  $("score").textContent = solvable.length ? `${solvable.filter(problem => memory.get(problem) === "solved").length} of ${solvable.length} solved` : "";
}

function visit(problem) {
  show(problem);
  $("frame").scrollIntoView({ block: "nearest" });
}

// What is printed follows the theme too.
function filter(wanted) {
  const all = listed(), shown = new Set(all);
  for (const part of document.querySelectorAll("[data-number]")) part.hidden = !shown.has(problems[part.dataset.number - 1]);
  show(shown.has(wanted) ? wanted : all.find(problem => !memory.get(problem)) ?? all[0]);
}

// An address ends in #12, or with a theme in #12/fork.
function followAddress() {
  const [number, theme] = location.hash.slice(1).split("/");
  $("theme").value = [...$("theme").options].find(option => encodeURIComponent(option.value) === theme)?.value ?? "";
  filter(problems[number - 1]);
}

function turnPage(by) {
  const all = listed();
  visit(all.at((all.indexOf(now.problem) + by) % all.length));
}

onhashchange = followAddress;
$("theme").onchange = () => filter();
$("hint").onclick = hint;
$("reveal").onclick = reveal;
$("again").onclick = () => show(now.problem);
$("previous").onclick = () => turnPage(-1);
$("next").onclick = () => turnPage(1);
$("answers").open = true; // it shows only in print
followAddress();
