// A pane, as an anywidget module.

import type { AnyModel, Render } from "@anywidget/types";
import { render as draw } from "preact";
import { ActionButton } from "./controls";
import { Finder } from "./finder";
import { KernelContext } from "./kernel";
import { html } from "./result";
import { Tester } from "./tester";
import type { Action, Traits } from "./view";
import { Workbench } from "./workbench";

const TRAITS = ["status", "finder", "controls", "head", "result"] as const;

/** JupyterLab takes any key that reaches it for a command, so it gets only those that save or run. */
function keepKeys(event: KeyboardEvent): void {
  const isHeld = event.ctrlKey || event.metaKey;
  const breaksLine = event.target instanceof HTMLTextAreaElement;
  const runs = event.key === "Enter" && (isHeld || (event.shiftKey && !breaksLine));
  if (!runs && !(isHeld && event.key.toLowerCase() === "s")) event.stopPropagation();
}

function Pane({ model, sent }: { model: AnyModel<Traits>; sent: number }) {
  const [status, finder, controls] = [model.get("status"), model.get("finder"), model.get("controls")];
  const [result, hides] = [model.get("result"), model.get("hides")];
  const isBusy = status.busy || status.heard < sent;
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
      {finder && <Finder view={finder} />}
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

const render: Render<Traits> = ({ model, el }) => {
  let sent = 0;
  let isDue = false;
  const send = (action: Action) => {
    sent = Math.max(sent, model.get("status").heard) + 1;
    model.send({ ...action, number: sent });
    drawSoon();
    return sent;
  };
  // ipywidgets sets this class when the kernel has gone. The saved preview then takes the pane's place.
  const isLive = () => !el.classList.contains("jupyter-widgets-disconnected");
  const drawNow = () => {
    isDue = false;
    el.classList.toggle("pk-live", isLive());
    const pane = (
      <KernelContext.Provider value={{ status: model.get("status"), send }}>
        <Pane model={model} sent={sent} />
      </KernelContext.Provider>
    );
    draw(isLive() ? pane : null, el);
  };
  // One message from the kernel changes several traits, which must be drawn together.
  const drawSoon = () => {
    if (!isDue) queueMicrotask(drawNow);
    isDue = true;
  };
  for (const trait of TRAITS) model.on(`change:${trait}`, drawSoon);
  const classes = new MutationObserver(drawSoon);
  classes.observe(el, { attributeFilter: ["class"] });
  drawNow();
  return () => {
    classes.disconnect();
    draw(null, el);
  };
};

export default { render };
