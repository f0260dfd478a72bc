// Small controls that the panes share.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useKernel, useShared } from "./kernel";

type Options = [value: string, label: string][];

interface ChoiceProps {
  label: string;
  action: string;
  value: string;
  options: Options;
}

export function Tabs({ label, action, value, options }: ChoiceProps) {
  const [chosen, choose] = useShared(value, { action });
  return (
    <div class="pk-segments" role="group" aria-label={label}>
      {options.map(([each, text]) => (
        <button key={each} aria-pressed={each === chosen} onClick={() => choose(each)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Select({ label, action, value, options }: ChoiceProps) {
  const [chosen, choose] = useShared(value, { action });
  return (
    <label class="pk-select">
      <span>{label}</span>
      <select aria-label={label} value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
        {options.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function ActionButton({ action, children }: { action: string; children: ComponentChildren }) {
  const { send } = useKernel();
  return <button onClick={() => send({ action })}>{children}</button>;
}

async function copy(text: string): Promise<string> {
  try {
    await navigator.clipboard.writeText(text);
    return "Copied.";
  } catch {
    // A page that is served over plain HTTP has only the older way.
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return copied ? "Copied." : `This page may not use the clipboard. Copy it from here:\n${text}`;
  }
}

interface CodeButtonsProps {
  code: string;
  copyLabel: string;
  /** More buttons. They are given the way to say how it went. */
  more?: (say: (outcome: string) => void) => ComponentChildren;
}

/** Buttons that take a piece of code somewhere, and a line for how it went. */
export function CodeButtons({ code, copyLabel, more }: CodeButtonsProps) {
  const [outcome, say] = useState("");
  useEffect(() => say(""), [code]);
  return (
    <div class="pk-bar">
      {more?.(say)}
      <button disabled={!code} title={code.slice(0, 1000)} onClick={() => void copy(code).then(say)}>
        {copyLabel}
      </button>
      <div class="pk-outcome" role="status">
        {outcome}
      </div>
    </div>
  );
}
