// What a field's menu and the browser's list share.

import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { html } from "./result";
import type { Option } from "./view";

/** Unique on the page, where each pane has a copy of this module. */
export const useUniqueId = () => useState(() => `pk-${Math.random().toString(36).slice(2)}`)[0];

/** Where an arrow key leads from `index`, or null for another key. */
export function stepped(event: KeyboardEvent, index: number, count: number): number | null {
  if (!count || (event.key !== "ArrowDown" && event.key !== "ArrowUp")) return null;
  event.preventDefault();
  return event.key === "ArrowDown" ? (index + 1) % count : (Math.max(index, 0) + count - 1) % count;
}

/** Scrolls the list, and never the notebook around it. */
export function useActiveInView(list: RefObject<HTMLElement | null>, index: number, rows: unknown): void {
  useLayoutEffect(() => {
    const box = list.current;
    const row = box?.children[index];
    if (!box || !(row instanceof HTMLElement) || (!index && !box.scrollTop)) return;
    const least = row.offsetTop + row.offsetHeight - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, least), row.offsetTop);
  }, [index, rows]);
}

interface OptionsProps {
  /** Each option's id is this, a dash and its index. */
  id: string;
  options: Option[];
  active: number;
  pick: (value: string) => void;
}

export function Options({ id, options, active, pick }: OptionsProps) {
  return options.map(({ value, label }, index) => (
    <li
      key={value}
      id={`${id}-${index}`}
      role="option"
      aria-selected={index === active}
      onClick={() => pick(value)}
      {...html(label)}
    />
  ));
}
