// HTML from the kernel, which has escaped all text in it.

import { useLayoutEffect, useRef } from "preact/hooks";

const SCROLLING = ".pk-body, .pk-values, .pk-exchange .pk-label";

/** Cards stay as the person left them, open or scrolled, while the text in them follows the keys. */
export function Result({ html }: { html: string }) {
  const box = useRef<HTMLDivElement>(null);
  const toggled = useRef(new Map<number, boolean>());
  const all = <T extends Element>(selector: string) => [...box.current!.querySelectorAll<T>(selector)];

  useLayoutEffect(() => {
    const scrolled = all(SCROLLING).map((each) => each.scrollTop);
    box.current!.innerHTML = html;
    all<HTMLDetailsElement>("details").forEach((card, index) => {
      card.open = toggled.current.get(index) ?? card.open;
      card.firstElementChild?.addEventListener("click", () => toggled.current.set(index, !card.open));
    });
    all(SCROLLING).forEach((each, index) => {
      if (scrolled[index]) each.scrollTop = scrolled[index];
    });
  }, [html]);

  return <div class="pk-output" ref={box} />;
}

export const html = (__html: string) => ({ dangerouslySetInnerHTML: { __html } });
