"use strict";
// The grammar of `show --where`, as in select.py. A test runs the same conditions through both.

class FilterError extends Error {}

const SIGN = "<=|>=|!=|==|=|<|>|~";
const CONDITION = new RegExp(`^\\s*([^\\s<>=!~]+)\\s*(${SIGN})\\s*(.*?)\\s*$`, "s");
// Spaces part the tests, except in quotes, in brackets, after a comma and round a sign.
const PIECE = `"[^"]*"|'[^']*'|\\[[^\\]]*\\]|,\\s*|\\s*(?:${SIGN})(?:\\s+(?![^\\s<>=!~]+(?:${SIGN})))?|\\S`;
const WORD = new RegExp(`(?:${PIECE})+`, "g");
const ORDERINGS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };
const SEARCHED = /^(op|impl|dtype|case_id|message|param_.*)$/; // by a plain word, besides what is in view

// Returns a test of a row's number for each word of the text. Throws a FilterError.
function parseFilter(text, table) {
  const words = (text.match(WORD) ?? []).filter((word) => !["--where", "--filter"].includes(word));
  return words
    .map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"))
    .map((word) => (/[<>=!~]/.test(word) ? parseCondition(word, table) : findWord(word.toLowerCase(), table)));
}

function parseCondition(text, table) {
  const [, word, sign, wanted] = text.match(CONDITION) ?? [];
  if (!sign) throw new FilterError(`Cannot read '${text}'. Write NAME=VALUE, or use !=, <, <=, >, >= or ~.`);
  const name = findField(word, table);
  const field = table.fields[name];
  if (sign === "~") return rowsWhere(field, (value) => oneLine(value).toLowerCase().includes(wanted.toLowerCase()));
  if (sign in ORDERINGS) {
    const bound = number(wanted);
    if (Number.isNaN(bound)) throw new FilterError(`'${text}' needs a number after ${sign}.`);
    return rowsWhere(field, (value, kind) => "nb".includes(kind) && ORDERINGS[sign](numberIn(value, kind), bound));
  }
  let choices = [wanted, ...wanted.split(/,(?![^[]*\])/).map((choice) => choice.trim())];
  if (name === "dtype") choices = choices.map((choice) => table.dtypes[choice.toLowerCase()] ?? choice);
  return rowsWhere(field, (value, kind) => choices.some((choice) => equals(value, kind, choice)) !== (sign === "!="));
}

function findField(word, table) {
  const usersFirst = ["tiling_key", "block_count"].includes(word) ? [`param_${word}`] : [];
  const name = [...usersFirst, word, `param_${word}`, `${word}_id`].find((each) => Object.hasOwn(table.fields, each));
  if (name) return name;
  const shown = table.columns.map((column) => column.name.replace(/^param_/, "")).join(", ");
  throw new FilterError(`The results have no column '${word}'. Those in view are: ${shown}.`);
}

function findWord(word, table) {
  const holds = (text) => text.toLowerCase().includes(word);
  const fields = Object.entries(table.fields).filter(([name]) => SEARCHED.test(name));
  const tests = fields.map(([, field]) => rowsWhere(field, holds));
  const shown = [table.places, ...table.columns.map((column) => column.cells)];
  return (row) => shown.some((cells) => holds(cells[row])) || tests.some((test) => test(row));
}

// A kind is n for a number, b for a boolean, l for a list, t for text, and - for an empty cell.
function rowsWhere({ texts, kinds, ranks }, holds) {
  const verdicts = texts.map((text, rank) => holds(text, kinds[rank]));
  const ifEmpty = holds("", "-");
  return (row) => verdicts[ranks[row]] ?? ifEmpty;
}

function equals(value, kind, text) {
  if (kind === "-") return text === "" || text === "null";
  if (kind === "b") return text.toLowerCase() === value;
  if (kind === "n") return /^-?\d{16,}$/.test(text) ? value === text : number(value) === number(text);
  if (kind === "t") return text === value || text === oneLine(value);
  const isMember = Number.isNaN(number(text)) && text !== "" && value.slice(1, -1).split(",").includes(text);
  return isMember || value === text.replaceAll(" ", "");
}

const oneLine = (text) => text.replace(/[\n\t]/g, " ");
const numberIn = (value, kind) => (kind === "b" ? Number(value === "true") : number(value));

function number(text) {
  const plain = text.replace(/(?<=\d)_(?=\d)/g, "").replace(/inf(inity)?$/i, "Infinity");
  return /^[-+]?(Infinity|[\d.]+(e[-+]?\d+)?)$/i.test(plain) ? Number(plain) : NaN;
}
