// The suggestions under a field.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Options, useActiveInView } from "./options";
import type { Menu } from "./view";

interface Props {
  id: string;
  menu: Menu;
  field: RefObject<HTMLElement | null>;
  active: number;
  pick: (value: string) => void;
}

/** It is a popover, since an output area would clip anything else. */
export function SuggestionMenu({ id, menu, field, active, pick }: Props) {
  const popover = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLUListElement>(null);

  useLayoutEffect(() => {
    const box = popover.current!;
    const place = () => {
      const { left, top, bottom, width } = field.current!.getBoundingClientRect();
      Object.assign(box.style, { left: `${left}px`, width: `${width}px` });
      const isAbove = bottom + box.offsetHeight > innerHeight && top > box.offsetHeight;
      box.style.top = `${isAbove ? top - box.offsetHeight - 4 : bottom + 4}px`;
    };
    box.togglePopover(true);
    // Outputs above may grow at any moment, and no event tells of that.
    let frame = requestAnimationFrame(function follow() {
      place();
      frame = requestAnimationFrame(follow);
    });
    place();
    const sight = new IntersectionObserver((changes) => {
      box.style.visibility = changes.at(-1)?.isIntersecting ? "" : "hidden";
    });
    sight.observe(field.current!);
    return () => {
      cancelAnimationFrame(frame);
      sight.disconnect();
    };
  }, []);
  useActiveInView(list, active, menu);

  return (
    <div class="pk-menu" popover="manual" ref={popover} onMouseDown={(event) => event.preventDefault()}>
      <ul id={id} role="listbox" tabIndex={-1} aria-label="Suggestions" hidden={!menu.suggestions.length} ref={list}>
        <Options id={id} options={menu.suggestions} active={active} pick={pick} />
      </ul>
      {menu.note && <div role="status">{menu.note}</div>}
    </div>
  );
}
