// Finding the cells that have an error, from a few words or from lines pasted out of a log.

const PHRASE_WORDS = 3; // with fewer, a text is too short to identify an error
const MOST_LINES = 200; // of a pasted log; its error is near the end
const WORD = /[\p{L}\p{N}_]+(?:\.[\p{L}\p{N}_]+)*/gu;
const PYTEST_PREFIX = /^E\s+/;
const PREFIX_END = /(?:[:\])|]|\dZ|\sE|\s-)\s+|]/g; // of a time, a rank, a logger or an error's type

/**
 * A text's words, without what differs between two reports of one error: case, quotes,
 * punctuation, folders and numbers. A report writes N for a number that varies.
 */
function wordsOf(text) {
  const words = [];
  for (const part of text.toLowerCase().split(/\s+/)) {
    const fileName = part.slice(part.lastIndexOf("/") + 1);
    for (const word of fileName.match(WORD) ?? []) {
      const isNumber = /^(\d+|0x[\da-f]*|n)$/.test(word);
      if (!isNumber) words.push(word);
      else if (words.at(-1) !== "#") words.push("#");
    }
  }
  return words;
}

/** Words joined so that one phrase includes another only at word boundaries. */
function phraseOf(words) {
  return ` ${words.join(" ")} `;
}

function textsIn(item) {
  if (typeof item === "string") return [item];
  if (typeof item === "object") return Object.values(item).flatMap(textsIn);
  return [];
}

/** What the search reads for one result: its errors alone, and all that its panel says. */
function indexResult(result) {
  const errors = result.errors.map((error) => phraseOf(wordsOf(error)));
  const messages = [];
  for (const error of result.errors) {
    // A log may give the message without its type, which is often a signal's name.
    const withoutType = error.replace(/^[\w.]+: /, "");
    const words = [withoutType, error].map(wordsOf).find((found) => found.length >= PHRASE_WORDS);
    if (words) messages.push(phraseOf(words));
  }
  const own = [result.errors, result.summary, result.detail, result.remarks, result.blame];
  return { errors, messages, texts: [indexText(own), ...result.probes.map(indexProbe)] };
}

function indexText(item) {
  const text = textsIn(item).join("\n");
  return { plain: text.toLowerCase(), phrase: phraseOf(wordsOf(text)) };
}

function memoize(compute) {
  const known = new Map();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key);
  };
}

const indexProbe = memoize((number) => indexText(pooled(number)));
const indexEntry = memoize((number) => indexResult(pooled(number)));

function cellsWhere(matches) {
  return cells.filter((cell) => matches(indexEntry(cell.result)));
}

/** The cells that match a search. Those that have it as an error win over those that mention it. */
function searchCells(search) {
  const query = search.trim().replace(PYTEST_PREFIX, "");
  if (!query) return cells;

  const words = wordsOf(query);
  const plain = query.toLowerCase().replace(/^["'`“‘]+|["'`”’]+$/g, "");
  const phrase = phraseOf(words);
  const isPhrase = words.length >= PHRASE_WORDS;
  const mentions = (text) => text.plain.includes(plain) || (isPhrase && text.phrase.includes(phrase));
  const mentioning = cellsWhere((entry) => entry.texts.some(mentions));
  if (!isPhrase) return mentioning.length ? mentioning : searchLineEnds(query);

  const failing = cellsWhere(
    (entry) =>
      entry.errors.some((error) => error.includes(phrase)) ||
      entry.messages.some((message) => phrase.includes(message)),
  );
  if (failing.length) return failing;
  if (mentioning.length) return mentioning;
  return searchLineEnds(query);
}

/** Find the last line that, without a log's prefixes, is an error or a phrase from one. */
function searchLineEnds(query) {
  for (const line of query.split("\n").slice(-MOST_LINES).reverse()) {
    const starts = [0];
    for (const prefix of line.matchAll(PREFIX_END)) starts.push(prefix.index + prefix[0].length);
    for (const start of starts.slice(0, 10)) {
      const words = wordsOf(line.slice(start).replace(PYTEST_PREFIX, ""));
      if (!words.length) break;
      const phrase = phraseOf(words);
      const matches = (error) => error === phrase || (words.length >= PHRASE_WORDS && error.includes(phrase));
      const found = cellsWhere((entry) => entry.errors.some(matches));
      if (found.length) return found;
    }
  }
  return [];
}
