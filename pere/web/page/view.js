// Elements for items. Their text goes in as text nodes, never as markup.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function button(label, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, label);
}

export function card(item, onAnswer) {
  const choices = [["like", "Like"], ["dislike", "Dislike"]].map(([answer, label]) =>
    button(label, () => onAnswer(answer), { className: answer, value: answer, ariaLabel: `${label} ${item.title}` }),
  );
  return entry(item, item.genres.slice(0, 3).join(" · "), element("div", { className: "choices" }, ...choices));
}

export function showAnswer(node, answer) {
  node.dataset.answer = answer ?? "";
  for (const choice of node.querySelectorAll("button")) choice.ariaPressed = String(choice.value === answer);
}

export function recommendation(item) {
  const [reason] = item.because;
  return entry(item, reason ? `Because you like ${reason.title}` : item.genres.slice(0, 3).join(" · "));
}

function entry(item, detail, ...rest) {
  const words = element(
    "div",
    { className: "words" },
    element("span", { className: "title", dir: "auto" }, item.title),
    element("span", { className: "muted", dir: "auto" }, detail),
  );
  const node = element("li", {}, cover(item), words, ...rest);
  node.dataset.id = item.id;
  return node;
}

// An item without a picture gets its initial, in a colour that follows its genre.
function cover(item) {
  const initial = [...item.title.replace(/^(the|an?) /i, "")][0] ?? "";
  const node = element("div", { className: "cover", ariaHidden: "true" }, initial.toUpperCase());
  const hue = (text) => [...text].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 359, 7);
  node.style.setProperty("--hue", hue(item.genres[0] ?? item.title) + (hue(item.title) % 70));
  if (item.image) {
    node.append(element("img", { alt: "", src: item.image, onerror: ({ target }) => target.remove() }));
  }
  return node;
}
