// The choice of a new game: players, mode, seat and opponents.

import { byId, fill, html } from "./dom.js";
import { capital } from "./words.js";

const PLAYERS = ["1: solo, against the automaton", "2", "3", "4"];
const SEATS = ["Red, who starts", "White", "Yellow", "Purple"];
const MODES = {
  normal: "Normal: one card",
  advanced: "Advanced: two cards",
};

/** Open the dialog with the server's `offer`. Resolves to what was chosen, or to null. */
export function chooseGame(offer, note) {
  const setup = structuredClone(offer.present);

  function field(name, labels, chosen, change) {
    const entries = labels.map((text, n) => html("option", { selected: n === chosen }, text));
    const onchange = ({ target }) => {
      change(target.selectedIndex);
      draw();
      byId("choices").querySelector(`[name="${name}"]`).focus();
    };
    const select = html("select", { name, "aria-label": name, onchange }, entries);
    return [html("span", {}, name), select];
  }

  const oneOf = (name, key, values, label) =>
    field(name, values.map(label), values.indexOf(setup[key]), (n) => (setup[key] = values[n]));

  function seatRivals(rivals) {
    const like = setup.opponents.at(-1) ?? offer.usual;
    setup.opponents = Array.from({ length: rivals }, (_, n) => setup.opponents[n] ?? like);
    setup.seat = Math.min(setup.seat, rivals);
  }

  function opponent(chosen, n) {
    const [colour] = SEATS[n + (n >= setup.seat)].split(",");
    const labels = offer.opponents.map(([name, level]) => `${name} (${level})`);
    return field(colour, labels, chosen, (place) => (setup.opponents[n] = place));
  }

  function draw() {
    const rivals = setup.opponents.length;
    fill(
      byId("choices"),
      field("Players", PLAYERS, rivals, seatRivals),
      oneOf("Mode", "mode", offer.modes, (mode) => MODES[mode]),
      rivals
        ? field("You", SEATS.slice(0, rivals + 1), setup.seat, (n) => (setup.seat = n))
        : oneOf("Difficulty", "difficulty", offer.difficulties, capital),
      setup.opponents.map(opponent),
    );
  }

  const strength = ([name, level, story]) =>
    html("li", {}, html("b", {}, name), ` (${level}) ${story}.`);
  fill(byId("strengths"), offer.opponents.map(strength));
  fill(byId("leaving"), note);
  draw();
  const dialog = byId("setup");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "start" ? setup : null);
  });
}
