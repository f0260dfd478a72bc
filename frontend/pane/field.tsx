// One argument's box. With a source, it works as a client's slash-command menu does.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useKernel, useShared } from "./kernel";
import { SuggestionMenu } from "./menu";
import { stepped, useUniqueId } from "./options";
import type { FieldView, Menu } from "./view";

interface Props {
  field: FieldView;
  menu: Menu | null;
  label?: string;
}

export function Field({ field, menu: offered, label }: Props) {
  const { name, completes } = field;
  const { status, send } = useKernel();
  const [value, setValue] = useShared(field.value, { action: "type", name, suggest: false });
  /** The number of the action that asked for the menu, while it is wanted. */
  const [asked, setAsked] = useState<number | null>(null);
  /** The number of the action that last closed it. Until the kernel has heard that, it still offers the old one. */
  const [dismissed, setDismissed] = useState(0);
  const [moved, setMoved] = useState<number | null>(null);
  const [isTyping, setIsTyping] = useState(false);
  const box = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const id = useUniqueId();

  const isTall = field.multiline || value.includes("\n");
  const menu = asked !== null && status.heard >= dismissed && offered?.field === name ? offered : null;
  const isAwaited = asked !== null && (status.heard < asked || status.suggesting);
  const values = menu?.suggestions.map((each) => each.value) ?? [];
  const active = Math.min(moved ?? (isTyping ? 0 : Math.max(values.indexOf(value), 0)), values.length - 1);

  const expectMenu = (number: number, typing: boolean) => {
    setAsked(number);
    setIsTyping(typing);
    setMoved(null);
  };
  const open = () => completes && expectMenu(send({ action: "suggest", name }), false);
  const close = () => {
    if (asked !== null) setDismissed(send({ action: "dismiss", name }));
    setAsked(null);
  };
  const pick = (picked: string | undefined) => {
    if (picked !== undefined) setValue(picked);
    close();
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (!completes || event.isComposing || event.shiftKey || event.ctrlKey || event.metaKey) return;
    if (asked === null) {
      if (event.key === "ArrowDown" && (event.altKey || !isTall)) open();
    } else if (event.key === "Escape") {
      if (menu || isAwaited) event.stopPropagation(); // With no menu to close, it leaves the pane.
      close();
    } else if (event.key === "Enter" && (values.length || !isTall)) {
      event.preventDefault();
      // Enter may come before the suggestions for the last key, and must not pick from the older ones.
      const isEarly = isAwaited && isTyping && moved === null;
      if (isEarly) send({ action: "pick_first", name });
      pick(isEarly ? undefined : values[active]);
    } else {
      setMoved(stepped(event, active, values.length) ?? moved);
    }
  };

  // A one-line box would drop the line breaks of a paste. With them in its value, it becomes a tall one.
  const caret = useRef<number | null>(null);
  const onPaste = (event: ClipboardEvent) => {
    const pasted = event.clipboardData?.getData("text/plain").replace(/\r\n?/g, "\n") ?? "";
    if (isTall || !pasted.trim().includes("\n")) return;
    event.preventDefault();
    const start = value.slice(0, box.current!.selectionStart) + pasted;
    caret.current = start.length;
    setValue(start + value.slice(box.current!.selectionEnd));
  };
  useLayoutEffect(() => {
    if (caret.current === null) return;
    box.current!.focus();
    box.current!.setSelectionRange(caret.current, caret.current);
    caret.current = null;
  }, [isTall]);

  const attributes = {
    id,
    ref: box,
    value,
    placeholder: field.hint,
    autocomplete: "off",
    spellcheck: false,
    "aria-required": field.required,
    "aria-invalid": Boolean(field.error),
    "aria-describedby": `${id}-note`,
    "aria-controls": menu ? `${id}-menu` : undefined,
    "aria-activedescendant": values.length ? `${id}-menu-${active}` : undefined,
    onKeyDown,
    onPaste,
    onFocus: () => open(),
    onClick: () => asked === null && open(),
    onBlur: close,
    onInput: () => {
      const number = setValue(box.current!.value, { suggest: completes });
      if (completes) expectMenu(number, true);
    },
  };
  return (
    <div class="pk-argument">
      <label for={id}>{label ?? (field.required ? `${name} *` : name)}</label>
      {isTall ? (
        <textarea rows={5} {...attributes} />
      ) : completes ? (
        <input type="text" role="combobox" aria-autocomplete="list" aria-expanded={values.length > 0} {...attributes} />
      ) : (
        <input type="text" {...attributes} />
      )}
      {menu && <SuggestionMenu id={`${id}-menu`} menu={menu} field={box} active={active} pick={pick} />}
      <div id={`${id}-note`} class="pk-about">
        {field.error && (
          <div class="pk-wrong" role="alert">
            {field.error}
          </div>
        )}
        {field.description}
      </div>
    </div>
  );
}
