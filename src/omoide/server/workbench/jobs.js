// One import or fill: sending the file, its progress, and its result.

import { call, download } from "./api.js";
import { fill, guardUnsaved, make } from "./elements.js";
import { refresh } from "./served.js";
import { counted, number } from "./wording.js";

const POLL = 400; // milliseconds
let running = 0;

/** Shows the job in `place`, and returns whether it was done. */
export async function runJob(place, use, file, languages) {
  const stage = make("p.note", {}, "Sending…");
  const bar = make("progress", { ariaLabel: `Progress of ${file.name}` });
  const outcome = make("p.done", { role: "status" });
  const alert = make("p.error", { role: "alert" });
  fill(place, make("p.note", {}, use.label()), bar, stage, outcome, alert);
  let job;
  running += 1;
  try {
    job = await call(use.path, { file, query: { name: file.name, ...languages } });
    while (job.state === "waiting" || job.state === "running") {
      showProgress(job, bar, stage);
      job = await later(job, alert);
    }
  } catch (error) {
    job = { error: error.message, notices: [] };
  }
  running -= 1;
  bar.remove();
  stage.remove();
  alert.textContent = job.error ?? "";
  const warnings = [...job.notices, ...(job.result?.warnings ?? [])];
  if (warnings.length)
    place.append(
      make(
        "ul.warnings",
        {},
        warnings.map((each) => make("li", {}, each)),
      ),
    );
  if (job.error) return false;
  if (use.path === "fills") {
    outcome.textContent = filled(job.result);
    place.append(make("div.actions", {}, downloader(job, alert)));
  } else {
    outcome.textContent = imported(job.result);
    refresh();
  }
  return true;
}

/** The job goes on while the server is out of reach, so only a refusal ends the waiting. */
async function later(job, alert) {
  await new Promise((resolve) => setTimeout(resolve, POLL));
  try {
    const newer = await call(`jobs/${job.id}`);
    alert.textContent = "";
    return newer;
  } catch (error) {
    if (error.status < 500 && error.status !== 429) throw error;
    if (alert.textContent !== error.message) alert.textContent = error.message;
    return job;
  }
}

function showProgress({ state, stage, done, total }, bar, label) {
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  const amount = total
    ? `: ${Math.floor((100 * done) / total)}%`
    : done
      ? `: ${number(done)}`
      : "…";
  label.textContent =
    state === "waiting" ? "Waiting for its turn…" : (stage ?? "Starting") + amount;
}

function imported({ kind, added, removed, skipped }) {
  const reasons = Object.entries(skipped).map(([reason, count]) => `${number(count)} (${reason})`);
  return [
    `Added ${counted(added, kind === "pairs" ? "pair" : "passage")}.`,
    removed && `Removed ${number(removed)} that the file no longer holds.`,
    reasons.length && `Skipped: ${reasons.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

const filled = ({ approved, review, skipped }) =>
  `Filled: ${number(approved)} approved, ${number(review)} to review, ${number(skipped)} skipped.`;

function downloader(job, alert) {
  const onclick = () => {
    alert.textContent = "";
    download(`jobs/${job.id}/file`).catch((error) => (alert.textContent = error.message));
  };
  return make("button.primary", { onclick }, "Download");
}

guardUnsaved(() => running > 0);
