// The answers so far. They stay in this tab: a reload keeps them, and the next person at the computer does not
// see them.

const KEY = `pere:1:${location.pathname}`;
const MOST_UNDOS = 60;

// `round` holds the cards on show, each with its `answer` so far. It is null until they have been fetched.
const newPerson = () => ({ answers: [], favourites: [], asked: 0, round: null });
const blank = () => ({ people: [newPerson()], current: 0, done: false });

const stored = read();
export let state = stored?.state ?? blank();
export const settings = stored?.settings ?? { diversity: 0, groupDiversity: 0.1, modelId: null };
const earlier = stored?.earlier ?? [];

export const person = () => state.people[state.current];
export const canUndo = () => earlier.length > 0;

// Likes and dislikes on the cards count at once. Untouched cards become skips when the round ends.
export function answersOf({ answers, round }) {
  const marked = (round ?? []).filter((card) => card.answer);
  return [...answers, ...marked.map(({ id, answer }) => ({ item: id, answer }))];
}

export function mark(id, answer) {
  remember();
  const card = person().round.find((card) => card.id === id);
  card.answer = card.answer === answer ? null : answer;
}

export function endRound() {
  remember();
  const who = person();
  who.answers.push(...who.round.map(({ id, answer }) => ({ item: id, answer: answer ?? "skip" })));
  who.asked += who.round.length;
  who.round = null;
}

export function addFavourite(item) {
  remember();
  const who = person();
  const card = who.round?.find((card) => card.id === item.id);
  if (card) {
    card.answer = "like";
  } else if (!who.favourites.some(({ id }) => id === item.id)) {
    const given = who.answers.find((entry) => entry.item === item.id);
    who.favourites.push({ id: item.id, title: item.title, before: given?.answer });
    if (given) given.answer = "like";
    else who.answers.push({ item: item.id, answer: "like" });
  }
}

export function removeFavourite(id) {
  remember();
  const who = person();
  const { before } = who.favourites.find((item) => item.id === id);
  who.favourites = who.favourites.filter((item) => item.id !== id);
  if (before) who.answers.find((entry) => entry.item === id).answer = before;
  else who.answers = who.answers.filter((entry) => entry.item !== id);
}

export function addPerson() {
  remember();
  state.current = state.people.push(newPerson()) - 1;
  state.done = false;
}

export function removePerson() {
  remember();
  state.people.splice(state.current, 1);
  state.current = 0;
}

export function finish() {
  remember();
  state.done = true;
}

export function restart() {
  remember();
  state = blank();
}

export function undo() {
  state = earlier.pop() ?? state;
}

export function save() {
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ state, settings, earlier }));
  } catch {
    // A browser may deny storage to an embedded page, which then works until it is reloaded.
  }
}

function remember() {
  earlier.push(structuredClone(state));
  if (earlier.length > MOST_UNDOS) earlier.shift();
}

function read() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY));
  } catch {
    return null;
  }
}
