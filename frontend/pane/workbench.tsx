// A prompt's form beside its conversation, or a tool's beside its result.

import { CAN_KEEP, KEEP_EVENT, type KeepRequest } from "../keeping";
import { ActionButton, CodeButtons, Select, Tabs } from "./controls";
import { Field } from "./field";
import { useKernel } from "./kernel";
import { html, Result } from "./result";
import { Call, Run } from "./run";
import type { WorkbenchView } from "./view";

const VIEWS: [string, string][] = [
  ["text", "Exact text"],
  ["markdown", "Markdown"],
  ["json", "JSON"],
];

function Form({ view }: { view: WorkbenchView }) {
  const examples = view.examples.map((label, index): [string, string] => [String(index), label]);
  if (view.example === null) examples.unshift(["", "Your own values"]);
  const keep = (button: HTMLElement, answer: KeepRequest["answer"]) => {
    const detail: KeepRequest = { prompt: view.target, line: view.example_line, answer };
    button.dispatchEvent(new CustomEvent(KEEP_EVENT, { detail, bubbles: true }));
  };
  const canKeep = view.can_keep && document.body.hasAttribute(CAN_KEEP);
  return (
    <div class="pk-inputs">
      {view.examples.length > 0 && (
        <Select label="Example" action="example" value={String(view.example ?? "")} options={examples} />
      )}
      {view.fields.map((field) => (
        <Field key={field.name} field={field} menu={view.menu} />
      ))}
      {view.can_copy && (
        <CodeButtons code={view.example_line} copyLabel="Copy as example" keep={canKeep ? keep : undefined} />
      )}
    </div>
  );
}

export function Workbench({ view, result }: { view: WorkbenchView; result: string }) {
  const { send } = useKernel();
  return (
    <div class="pk-sides">
      {view.fields.length > 0 && <Form view={view} />}
      <div class="pk-results">
        <div class="pk-bar">
          <Tabs label="View" action="view" value={view.view} options={VIEWS} />
          {view.clients.length > 0 && (
            <Select label="View as" action="client" value={view.client} options={[["", "Server"], ...view.clients]} />
          )}
          {view.client &&
            view.can_run &&
            !view.client.endsWith("-skill") &&
            (["flatten", "tools"] as const).map((flag) => (
              <button key={flag} aria-pressed={view[flag]} onClick={() => send({ action: flag, value: !view[flag] })}>
                --{flag}
              </button>
            ))}
          <span class="pk-gap" />
          <ActionButton action="refresh">Refresh</ActionButton>
        </div>
        {view.tool && <Call target={view.target} calling={view.tool.calling} />}
        <Result html={result} />
        {view.tool && <div {...html(view.tool.definition)} />}
        {view.can_run && <Run view={view} />}
      </div>
    </div>
  );
}
