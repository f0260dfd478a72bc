// A pane, as an anywidget module.

import type { AnyModel, Initialize, Render } from "@anywidget/types";
import { render as draw } from "preact";
import { ActionButton } from "./controls";
import { Finder } from "./finder";
import { KernelContext } from "./kernel";
import { startsDisconnected, watchKernel } from "./lifetime";
import { html } from "./result";
import { Tester } from "./tester";
import { sendUrgently } from "./urgent";
import type { Action, Traits } from "./view";
import { Workbench } from "./workbench";

const TRAITS = ["status", "finder", "controls", "head", "result"] as const;

/** In JupyterLab the cell takes the focus, so that the next keys are the notebook's commands. */
function leave(control: HTMLElement): void {
  control.blur();
  control.closest<HTMLElement>(".jp-Cell")?.focus({ preventScroll: true });
}

/** JupyterLab takes any key that reaches it for a command, so it gets only those that save or run. */
function keepKeys(event: KeyboardEvent): void {
  if (event.key === "Escape" && !event.isComposing) leave(event.target as HTMLElement);
  const isHeld = event.ctrlKey || event.metaKey;
  // In a field, Shift+Enter is a chat's new line. JupyterLab would move on, and take the next keys for commands.
  const isInField = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement;
  const runs = event.key === "Enter" && (isHeld || (event.shiftKey && !isInField));
  if (!runs && !(isHeld && event.key.toLowerCase() === "s")) event.stopPropagation();
}

function Pane({ model, isBusy }: { model: AnyModel<Traits>; isBusy: boolean }) {
  const [status, finder, controls] = [model.get("status"), model.get("finder"), model.get("controls")];
  const [result, hides] = [model.get("result"), model.get("hides")];
  const state = `${isBusy ? "pk-waiting" : ""} ${status.stale ? "pk-outdated" : ""}`;
  // The last two classes keep MathJax from reading a prompt's dollar signs.
  return (
    <div class={`pk ${state} tex2jax_ignore mathjax_ignore`} onKeyDown={keepKeys}>
      {hides && <style>{`.${hides} { display: none !important }`}</style>}
      {finder?.title && (
        <div class="pk-head">
          <b>{finder.title}</b>
        </div>
      )}
      {finder && <Finder view={finder} isBusy={isBusy} />}
      <div {...html(model.get("head"))} />
      {status.stale && (
        <div class="pk-notice pk-bar" role="status">
          This may be out of date, since the notebook has changed.
          <ActionButton action="refresh">Update</ActionButton>
        </div>
      )}
      {controls?.kind === "workbench" && <Workbench key={controls.target} view={controls} result={result} />}
      {controls?.kind === "tester" && <Tester key={controls.target} view={controls} result={result} />}
      {isBusy && <div class="pk-late">Waiting for the kernel…</div>}
    </div>
  );
}

/** One model may have several views, as when its cell is pasted. */
export default function widget(): { initialize: Initialize<Traits>; render: Render<Traits> } {
  const views = new Set<() => void>();
  let sent = 0;
  let isGone = false;
  let isDue = false;
  // One message from the kernel changes several traits, which must be drawn together.
  const drawSoon = () => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      views.forEach((drawView) => drawView());
    });
  };

  return {
    initialize({ model }) {
      for (const trait of TRAITS) model.on(`change:${trait}`, drawSoon);
      return watchKernel(model, () => {
        isGone = true;
        drawSoon();
      });
    },

    render({ model, el }) {
      const send = (action: Action) => {
        sent = Math.max(sent, model.get("status").heard) + 1;
        if (!isGone) model.send({ ...action, number: sent });
        if (!isGone && action.action === "stop") sendUrgently(model, action, sent);
        drawSoon();
        return sent;
      };
      const drawView = () => {
        const status = model.get("status");
        const isBusy = status.busy || status.heard < sent;
        const pane = (
          <KernelContext.Provider value={{ status, isBusy, send }}>
            <Pane model={model} isBusy={isBusy} />
          </KernelContext.Provider>
        );
        el.classList.toggle("pk-live", !isGone); // Without it, the saved view takes the pane's place.
        draw(isGone ? null : pane, el);
      };
      isGone ||= startsDisconnected(el);
      views.add(drawView);
      drawView();
      return () => {
        views.delete(drawView);
        draw(null, el);
      };
    },
  };
}
