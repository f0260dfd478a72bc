// Sends the conversation above it to a model, and shows the reply as the next turn. Or calls a tool.

import { Select } from "./controls";
import { useKernel, useShared } from "./kernel";
import { html } from "./result";
import type { WorkbenchView } from "./view";

export function Call({ target, calling }: { target: string; calling: boolean }) {
  const [isCalling, call] = useShared(calling, { action: "call", target });
  // The tool may write, so a double click, a held key and a press while it waits count for nothing more.
  const press = ({ detail }: MouseEvent) => detail < 2 && !isCalling && call(true);
  const ignoreHeld = (event: KeyboardEvent) => event.repeat && event.key === "Enter" && event.preventDefault();
  return (
    <div class="pk-bar pk-run">
      <button aria-disabled={isCalling} onClick={press} onKeyDown={ignoreHeld}>
        Call
      </button>
      <span class="pk-about" role="status">
        {isCalling ? "Calling…" : "Each press really runs the tool."}
      </span>
    </div>
  );
}

export function Run({ view }: { view: WorkbenchView }) {
  const { send } = useKernel();
  // One button does both, so that the keyboard's place is kept. The second click of a double one would undo the first.
  const press = ({ detail }: MouseEvent) => detail < 2 && send({ action: view.running ? "stop" : "run" });
  return (
    <>
      <div class="pk-bar pk-run">
        <button onClick={press}>{view.running ? "Stop" : "Run"}</button>
        {view.models.length > 1 ? (
          <Select label="Model" action="model" value={view.model} options={view.models.map((each) => [each, each])} />
        ) : (
          <span class="pk-about">{view.model ? `on ${view.model}` : "on a model"}</span>
        )}
      </div>
      <div class="pk-replies" aria-live="polite" aria-busy={view.running} {...html(view.replies)} />
    </>
  );
}
