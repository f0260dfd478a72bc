// The top of the browser: a search box over a server's prompts, tools and resources.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ActionButton, Tabs } from "./controls";
import { useShared } from "./kernel";
import { Options, stepped, useActiveInView, useUniqueId } from "./options";
import type { Finder as FinderView } from "./view";

const MODES: [string, string][] = [
  ["preview", "Preview"],
  ["completion", "Completion"],
];

export function Finder({ view, isBusy }: { view: FinderView; isBusy: boolean }) {
  const [query, search] = useShared(view.query, { action: "search" });
  const [picked, pick] = useShared(view.picked ?? "", { action: "open" });
  const box = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLUListElement>(null);
  const id = useUniqueId();
  const active = view.rows.findIndex(({ value }) => value === picked);
  const activeId = active < 0 ? undefined : `${id}-${active}`;
  useActiveInView(list, active, view.rows);
  // Until the kernel has caught up, the form below is that of an earlier pick.
  const [wantsForm, setWantsForm] = useState(false);
  useLayoutEffect(() => {
    if (!wantsForm || isBusy) return;
    setWantsForm(false);
    const isStillHere = [box.current, list.current].some((each) => each?.matches(":focus"));
    const field = box.current?.closest(".pk")?.querySelector<HTMLElement>(".pk-argument :is(input, textarea)");
    if (isStillHere) field?.focus();
  });

  const onKeyDown = (event: KeyboardEvent) => {
    const row = view.rows[stepped(event, active, view.rows.length) ?? -1];
    setWantsForm(event.key === "Enter");
    if (row) {
      pick(row.value);
    } else if (event.key.length === 1 || event.key === "Backspace") {
      box.current?.focus(); // A letter typed in the list lands in the search box.
    }
  };

  return (
    <div
      class="pk-sides pk-search"
      onKeyDown={(event) => event.target instanceof HTMLButtonElement || onKeyDown(event)}
    >
      <div class="pk-inputs">
        <div class="pk-query">
          <label for={id}>Search</label>
          <input
            id={id}
            ref={box}
            type="text"
            role="combobox"
            value={query}
            placeholder="names and descriptions"
            autocomplete="off"
            spellcheck={false}
            aria-expanded={view.rows.length > 0}
            aria-controls={`${id}-list`}
            aria-activedescendant={activeId}
            onInput={(event) => search(event.currentTarget.value)}
          />
          <div class="pk-about" role="status">
            {view.count}
          </div>
        </div>
        <div class="pk-bar">
          <Tabs label="Mode" action="mode" value={view.mode} options={MODES} />
          {view.can_disconnect && <ActionButton action="disconnect">Disconnect</ActionButton>}
        </div>
      </div>
      <ul
        id={`${id}-list`}
        ref={list}
        class="pk-results pk-rows"
        role="listbox"
        tabIndex={0}
        hidden={!view.rows.length}
        aria-label="Prompts, tools and resources"
        aria-activedescendant={activeId}
      >
        <Options id={id} options={view.rows} active={active} pick={pick} />
      </ul>
    </div>
  );
}
