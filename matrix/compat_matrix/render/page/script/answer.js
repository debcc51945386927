// The answer for some versions: the verdict, what is broken and how to get round it, and what works.
import { cellAddress, cellsAddress, opening } from "./address.js";
import { issues } from "./data.js";
import { count, el, folded, paged } from "./dom.js";
import { installer } from "./install.js";
import { issueLink } from "./issue.js";
import { changeText } from "./lookup.js";
import { mark } from "./outcomes.js";
import { askedText } from "./reading.js";
import { fixList, someOf } from "./statements.js";

const LOOKS = {
  works: ["pass", "✓"],
  broken: ["fail", "✕"],
  uninstallable: ["uninstallable", "∅"],
  untested: ["untested", "?"],
};
const OPERATIONS_AT_A_TIME = 6;
const FAILURES_NAMED = 2;

function verdictMark(verdict) {
  const [kind, sign] = LOOKS[verdict];
  return el(`span.mark.${kind}`, { "aria-hidden": "true" }, sign);
}

// `ask` puts other versions into the box.
export function answerCard(found, { ignored, ranges }, ask) {
  const { verdict, broken, outdated, passing, nearest } = found;
  const notes = [
    ranges.length > 0 && `A range is not read, so any version counts of ${ranges.join(", ")}.`,
    ignored.length > 0 && `This answer says nothing of ${someOf(ignored)}.`,
  ];
  const list = (some) => paged("ul.rows", some, OPERATIONS_AT_A_TIME, operationItem);
  const passes = `${count(passing.length, "operation")} passed${verdict === "untested" ? " on some of them" : ""}`;
  return el(
    "article.card.verdict-card",
    { "data-verdict": verdict },
    el("p.about", {}, askedText(found.asked)),
    el("h3.verdict", {}, verdictMark(verdict), el("span", {}, found.headline)),
    notes.some(Boolean) && el("p.note", {}, notes.filter(Boolean).join(" ")),
    found.reason && el("pre.quote", {}, found.reason),
    verdict === "works" && workingSetup(found),
    nearest.length > 0 && [
      el("h4", {}, "The nearest that were measured"),
      el("ul.rows.nearby", {}, nearest.map((near) => nearbyItem(near, ask))),
    ],
    broken.length > 0 && list(broken),
    passing.length > 0 &&
      (verdict === "works" ? list(passing) : folded(passes, () => list(passing))),
    outdated.length > 0 &&
      folded(`${count(outdated.length, "operation")} whose code must change`, () => list(outdated)),
  );
}

// Of the stacks that have all the versions, the one where the most passed.
function workingSetup({ whole }) {
  const passes = ({ trials }) => trials.filter((cell) => cell.outcome === "pass").length;
  const { setup } = whole.reduce((best, other) => (passes(other) >= passes(best) ? other : best)).row;
  return [el("p.note", {}, `Measured on ${setup.label}.`), installer(setup)];
}

function nearbyItem({ changes, answer: other }, ask) {
  const text = `With ${changes.map(changeText).join(", ")}`;
  const link = el("button.link", { type: "button", click: () => ask(askedText(other.asked)) }, text);
  const failing = other.broken.slice(0, FAILURES_NAMED).map(({ repro }) => repro.title || repro.name);
  const named = failing.length > 0 && el("p.note", {}, `Fails: ${failing.join("; ")}. Pick it for what to do.`);
  const next = other.verdict === "works" ? workingSetup(other) : named;
  return el("li", {}, verdictMark(other.verdict), el("div", {}, link, el("p.note", {}, other.headline), next));
}

function operationItem({ repro, cells: own, broken }) {
  const place = { repro: [repro.name], stack: own.map((cell) => cell.setup.stack), own: ["yes"] };
  const target = () => (own.length > 1 ? cellsAddress(place) : cellAddress(own[0]));
  const causes = [...new Set(broken.map((cell) => issues.get(cell.known)).filter(Boolean))];
  const unexplained = broken.find((cell) => !issues.has(cell.known));
  const some = broken.length > 0 && broken.length < own.length;
  return el(
    "li",
    {},
    mark(broken.length ? "fail" : "pass"),
    el(
      "div",
      {},
      el("a.operation", { ...opening(target), "data-repro": repro.name }, repro.title || repro.name),
      some && el("p.note", {}, `On ${broken.length} of ${own.length} stacks, such as ${broken[0].setup.label}.`),
      own.some((cell) => cell.traceback) && el("p.note", {}, "Its output holds a traceback."),
      unexplained && el("p.note.clipped", {}, unexplained.error.brief),
      causes.map((issue) => {
        const fixes = issue.workarounds.filter((fix) => fix.kind !== "fail");
        return [
          el("p.note", {}, issueLink(issue.id, issue.title || issue.id)),
          fixes.length > 0 && folded(`What to do: ${fixes[0].text}`, () => fixList(fixes)),
        ];
      }),
    ),
  );
}
