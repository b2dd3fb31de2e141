// Editing a translation and saving it. An edit stays with the text that it was begun for.

import { call } from "./api.js";
import { byId, fill, guardUnsaved, inLanguage, make, onSubmit, paragraph } from "./elements.js";
import { refresh, whyReadOnly } from "./served.js";
import { counted } from "./wording.js";

const form = byId("correction");
const field = byId("correction-text");
const byLine = byId("by-line");
let newest = null; // the translation that the view shows
let edited = null; // the one that the form is open for
let untouched = "";
let afterSaving;

export function offerCorrection(translation, memory, onSaved) {
  const reason = memory ? whyReadOnly(memory) : "These languages are served without a memory.";
  byId("correct-reason").textContent = reason && `Corrections cannot be saved. ${reason}`;
  byId("correct").disabled = !translation || Boolean(reason);
  newest = translation;
  afterSaving = onSaved;
  if (edited && edited !== newest && !isUnsaved()) begin(newest);
}

const isUnsaved = () => edited !== null && field.value !== untouched;
const lines = (text) =>
  text
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .filter(Boolean);

function begin(translation) {
  edited = translation;
  form.hidden = !edited;
  byId("correction-error").textContent = "";
  if (!edited) return;
  inLanguage(fill(byId("correction-source"), edited.source), edited.source_language);
  inLanguage(field, edited.target_language).value = edited.text;
  untouched = field.value;
  // The lines of a wrapped paragraph do not translate each other, and an entry for the whole
  // text would outrank those for its lines.
  const isWrapped = /.{29}[^\s.!?:] *\n *\p{Ll}/u.test(edited.source);
  byLine.checked = !isWrapped && edited.match?.score !== 1;
  showPlan();
}

/** The pairs to save, and a sentence that says so. Unchanged lines are saved only if all are. */
function plan() {
  const [sources, targets, before] = [edited.source, field.value, untouched].map(lines);
  const canSplit = sources.length > 1 && sources.length === targets.length;
  if (!canSplit || !byLine.checked) {
    const pairs = [{ source: edited.source.trim(), target: field.value.trim() }];
    const uneven = `The text has ${sources.length} lines and the translation ${targets.length}`;
    const isUneven = sources.length > 1 && !canSplit;
    const said = isUneven
      ? `${uneven}, so they are saved as one entry.`
      : "It is saved as one entry.";
    return { pairs, canSplit, said };
  }
  const all = sources.map((source, place) => ({ source, target: targets[place] }));
  const changed = all.filter(({ target }, place) => target !== before[place]);
  const said = changed.length
    ? "Each line that you changed is saved as an entry:"
    : "Nothing is changed, so every line is saved as it stands:";
  return { pairs: changed.length ? changed : all, canSplit, said };
}

function showPlan() {
  const { pairs, canSplit, said } = plan();
  const row = ({ source, target }) =>
    make(
      "li",
      {},
      paragraph(source, edited.source_language),
      paragraph(target, edited.target_language),
    );
  byId("by-line-choice").hidden = !canSplit;
  byId("correction-plan").textContent = said;
  fill(byId("correction-pairs"), canSplit && byLine.checked && pairs.map(row));
}

function close() {
  const hadFocus = form.contains(document.activeElement);
  begin(null);
  if (hadFocus) byId("source").focus();
}

async function save() {
  const { source_language, target_language } = edited;
  const { pairs } = plan();
  const sent = field.value;
  let saved = 0;
  byId("correction-error").textContent = "";
  try {
    for (const pair of pairs) {
      await call("corrections", { json: { ...pair, source_language, target_language } });
      saved += 1;
    }
    if (field.value === sent) close(); // What was typed meanwhile is not saved yet.
    byId("corrected").textContent =
      `Saved ${counted(saved, "correction")}. Similar sentences use ${saved > 1 ? "them" : "it"} from now on.`;
  } catch (error) {
    const partly = saved ? ` Only the first ${saved} of ${pairs.length} lines were saved.` : "";
    byId("correction-error").textContent = error.message + partly;
  }
  if (!saved) return;
  afterSaving();
  refresh();
}

byId("correct").onclick = () => {
  if (!isUnsaved()) begin(newest);
  else if (edited.source !== newest.source) {
    byId("correction-error").textContent = "This edit is not saved yet; save or discard it first.";
  }
  byId("corrected").textContent = "";
  field.focus();
};
byId("discard-correction").onclick = close;
form.addEventListener("input", showPlan);
form.addEventListener("keydown", ({ key }) => key === "Escape" && !isUnsaved() && close());
onSubmit(form, save);
guardUnsaved(isUnsaved);
