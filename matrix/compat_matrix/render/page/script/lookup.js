// What the results say of some versions. These are the rules of analysis/lookup.py, which explains them.
import { cells, data, groupBy } from "./data.js";
import { count } from "./dom.js";

export const terms = data.terms;

let lookupRows = null;

function allRows() {
  const tried = () => cells.filter((cell) => cell.needs);
  lookupRows ??= [...groupBy(tried(), (cell) => cell.setup.stack).values()].map((trials) => {
    const { setup, outcome, error } = trials[0];
    const versions = terms.deciding.map((name) => [name, setup.values[`package:${name}`]]);
    const refused = outcome === "uninstallable";
    return {
      setup,
      trials,
      refused,
      refusal: refused ? error?.message : (setup.refused ?? undefined),
      versions: new Map(versions.filter(([, version]) => version)),
      python: setup.values.python,
      env: new Map(Object.entries(setup.env)),
    };
  });
  return lookupRows;
}

function withoutZeros(version) {
  return version.split("+")[0].replace(/(\.0+)+$/, "");
}

// `stated` is a version, a series such as 2.17.*, or empty for any.
function allows(stated, version) {
  if (!stated.endsWith(".*")) return !stated || withoutZeros(stated) === withoutZeros(version);
  const release = /^[\d.]*\d/.exec(version)?.[0];
  return `${release}.0.0.`.startsWith(stated.slice(0, -1));
}

function rowFits(row, asked) {
  const agree = ([name, stated]) => !row.versions.has(name) || allows(stated, row.versions.get(name));
  return (
    [...asked.versions].every(agree) &&
    (!asked.python || !row.python || asked.python === row.python) &&
    asked.env.size === row.env.size &&
    [...asked.env].every(([name, value]) => row.env.get(name) === value)
  );
}

function hasAll(row, asked) {
  return [...asked.versions.keys()].every((name) => row.versions.has(name));
}

function concerning(row, asked) {
  if (![...asked.versions.keys()].some((name) => row.versions.has(name))) return [];
  const whole = hasAll(row, asked);
  const usable = (name) => asked.versions.has(name) && (whole || asked.versions.get(name));
  return row.trials.filter(
    (cell) => cell.needs.every(usable) && !cell.unless?.some((name) => asked.versions.has(name)),
  );
}

function operationsOf(trials) {
  const found = [...groupBy(trials, (cell) => cell.repro)].map(([repro, own]) => {
    const broken = own.filter((cell) => cell.outcome !== "pass");
    const outdated = broken.length > 0 && broken.every((cell) => cell.outdated);
    const packages = own.reduce((most, cell) => Math.max(most, cell.needs.length), 0);
    return { repro, cells: own, broken, outdated, packages };
  });
  found.sort((a, b) => b.packages - a.packages || a.repro.rank - b.repro.rank);
  return {
    broken: found.filter((each) => each.broken.length && !each.outdated),
    outdated: found.filter((each) => each.outdated),
    passing: found.filter((each) => !each.broken.length),
  };
}

function measuredFor(asked) {
  const fitting = allRows()
    .filter((row) => rowFits(row, asked))
    .map((row) => ({ row, trials: concerning(row, asked) }))
    .filter(({ trials }) => trials.length);
  const ran = fitting.filter(({ row }) => !row.refused);
  const whole = ran.filter(({ row }) => hasAll(row, asked));
  const installed = ran.filter(({ row }) => row.refusal === undefined);
  const conflict = fitting.find(
    ({ row, trials: [{ needs }] }) =>
      row.refusal !== undefined &&
      needs.every((name) => asked.versions.get(name)) &&
      !installed.some((other) => needs.every((name) => other.row.versions.has(name))),
  );
  const groups = operationsOf(ran.flatMap(({ trials }) => trials));
  let verdict = "untested";
  if (conflict) verdict = "uninstallable";
  else if (groups.broken.length) verdict = "broken";
  else if (whole.some(({ trials }) => trials.some((cell) => cell.outcome === "pass"))) verdict = "works";
  const settled = verdict === "broken" ? whole.length > 0 : verdict !== "untested";
  let more = "";
  if (verdict === "broken" && !settled) more = ` ${terms.notTogether}`;
  else if (groups.outdated.length > 0 && ["works", "broken"].includes(verdict)) more = ` ${terms.outdated}`;
  const headline = (terms.headlines[verdict] + more).replace(/\{(\w+)\}/g, (_, group) =>
    count(groups[group].length, "operation"),
  );
  return { verdict, settled, headline, asked, ...groups, whole, reason: conflict?.row.refusal, nearest: [] };
}

function unnamedIn(row, asked) {
  const named = (name) => asked.versions.has(name);
  const about = row.trials.filter((cell) => cell.needs.some(named) && !cell.unless?.some(named));
  return (about.length ? about : row.trials)
    .map((cell) => cell.needs.filter((name) => !named(name)))
    .reduce((fewest, other) => (other.length < fewest.length ? other : fewest));
}

function changesTo(row, asked) {
  const change = (name, ours, theirs) => ({ name, asked: ours ?? "", measured: theirs ?? "" });
  const moved = [...asked.versions]
    .filter(([name, stated]) => !row.versions.has(name) || !allows(stated, row.versions.get(name)))
    .map(([name, stated]) => change(name, stated, row.versions.get(name)));
  const otherPython = asked.python && row.python && asked.python !== row.python;
  const variables = [...new Set([...row.env.keys(), ...asked.env.keys()])].sort();
  return [
    ...moved,
    ...unnamedIn(row, asked).map((name) => change(name, "", row.versions.get(name))),
    ...(otherPython ? [change("Python", asked.python, row.python)] : []),
    ...variables
      .filter((name) => row.env.get(name) !== asked.env.get(name))
      .map((name) => change(name, asked.env.get(name), row.env.get(name))),
  ];
}

export function changeText({ name, asked, measured }) {
  if (!measured) return `no ${name}`;
  return asked ? `${name} ${measured} (you have ${asked})` : `${name} ${measured}`;
}

function stepOf({ asked, measured }) {
  if (!asked || !/^\d/.test(measured)) return terms.steps[0];
  const [here, there] = [asked, measured].map((text) => (text.match(/\d{1,9}/g) ?? []).map(Number));
  return terms.steps.map((size, at) => ((there[at] ?? 0) - (here[at] ?? 0)) * size).find(Boolean) ?? 1;
}

function remoteness(row, asked, changes) {
  const [main, rest] = [[], []];
  let [lacking, added] = [0, 0];
  for (const change of changes) {
    const isMain = terms.main.includes(change.name);
    if (isMain && !change.measured) lacking += 1;
    else if (row.versions.has(change.name) && !asked.versions.has(change.name)) added += 1;
    else (isMain ? main : rest).push(stepOf(change));
  }
  const length = (steps) => steps.reduce((total, step) => total + Math.abs(step), 0);
  return [lacking, length(main), added, rest.length, length(rest), main.filter((step) => step < 0).length];
}

function changedTo(row, asked, changes) {
  const moved = new Set(changes.map((change) => change.name));
  const versions = [...row.versions]
    .filter(([name]) => moved.has(name) || asked.versions.has(name))
    .map(([name, version]) => [name, moved.has(name) ? version : asked.versions.get(name)]);
  return { versions: new Map(versions), python: moved.has("Python") ? row.python : asked.python, env: row.env };
}

function nearestTo(asked) {
  const related = allRows()
    .filter((row) => row.trials[0].needs.some((name) => asked.versions.has(name)))
    .map((row) => ({ row, changes: changesTo(row, asked) }))
    .map((each) => ({ ...each, far: remoteness(each.row, asked, each.changes) }))
    .sort((a, b) => a.far.map((part, at) => part - b.far[at]).find(Boolean) ?? 0);
  const [seen, found] = [new Set(), []];
  let fewestAdded = Infinity;
  for (const { row, changes } of related) {
    const key = JSON.stringify(changes);
    const added = unnamedIn(row, asked).length;
    if (!changes.length || seen.has(key) || added > fewestAdded) continue;
    seen.add(key);
    const other = measuredFor(changedTo(row, asked, changes));
    if (other.settled) {
      found.push({ changes, answer: other });
      fewestAdded = added;
    }
    if (found.length === terms.nearest) break;
  }
  return found;
}

// `asked` has `versions` and `env` as Maps, in the order of `terms`, and perhaps a `python`.
export function lookUp(asked) {
  const found = measuredFor(asked);
  return found.settled ? found : { ...found, nearest: nearestTo(asked) };
}
