// Makes the magic's line, and a template's variables, tags and role changes, stand out.

import { Prec, type Range, type Text } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { cellParts } from "./cell-parts";

// As in prompt_kit/runtime/templates/lexer.py: `{#` opens a comment only before a space or a dash.
const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const INSIDE = String.raw`(?:${STRING}|(?!\{[{%])[^"'])*?`;
const PIECE = new RegExp(
  [
    String.raw`(?<rawStart>\{%[-+]?\s*raw\s*[-+]?%\})[^]*?(?<rawEnd>\{%[-+]?\s*endraw\s*[-+]?%\})`,
    String.raw`(?<comment>\{#[\s-][^]*?#\})`,
    String.raw`(?<variable>\{\{${INSIDE}\}\})`,
    String.raw`\{%[-+]?\s*(?<role>user|assistant)\s*[-+]?%\}`,
    String.raw`\{%${INSIDE}%\}`,
  ].join("|"),
  "g",
);

const mark = (name: string, from: number, to: number) => Decoration.mark({ class: name }).range(from, to);
const line = (name: string, doc: Text, at: number) => Decoration.line({ class: name }).range(doc.lineAt(at).from);

function* templateMarks(doc: Text, start: number): Generator<Range<Decoration>> {
  for (const piece of doc.sliceString(start).matchAll(PIECE)) {
    const { rawStart, rawEnd, comment, variable, role } = piece.groups ?? {};
    const from = start + piece.index;
    const to = from + piece[0].length;
    if (rawStart && rawEnd) {
      yield mark("cm-pk-tag", from, from + rawStart.length);
      yield mark("cm-pk-tag", to - rawEnd.length, to);
    } else if (role) {
      yield line(`cm-pk-turn cm-pk-${role}`, doc, from);
      yield mark("cm-pk-role", from, to);
    } else {
      yield mark(comment ? "cm-pk-comment" : variable ? "cm-pk-variable" : "cm-pk-tag", from, to);
    }
  }
}

const marks = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const parts = cellParts(doc.toString());
  if (!parts) return Decoration.none;
  const found = [mark("cm-pk-magic", parts.magic.from, parts.magic.to)];
  if (parts.rule) found.push(line("cm-pk-rule", doc, parts.rule.from));
  if (parts.isTemplate) found.push(...templateMarks(doc, parts.body.from));
  return Decoration.set(found, true);
});

/** Mixed with the theme's ink, a hue is dark on a light theme and light on a dark one. */
export const ink = (hue: string) => `color-mix(in srgb, ${hue} 55%, var(--jp-content-font-color0))`;
export const wash = (hue: string) => `color-mix(in srgb, ${hue} 13%, transparent)`;

const turn = (hue: string) => ({ "--pk-role": ink(hue), background: wash(hue), boxShadow: `inset 2px 0 ${hue}` });

const theme = EditorView.baseTheme({
  ".cm-pk-magic": { fontWeight: "bold" },
  ".cm-pk-rule": { background: "linear-gradient(var(--jp-border-color1) 0 0) right / calc(100% - 5ch) 1px no-repeat" },
  ".cm-pk-variable": { color: ink("#d98c00"), background: wash("#f5b400"), borderRadius: "3px" },
  ".cm-pk-tag": { color: ink("#a855f7") },
  ".cm-pk-comment": { color: ink("#808080"), fontStyle: "italic" },
  ".cm-pk-role": { color: "var(--pk-role)", fontWeight: "bold" },
  ".cm-pk-user": turn("#2b7de9"),
  ".cm-pk-assistant": turn("#12a37f"),
});

export const highlighting = [Prec.lowest(marks), theme, EditorView.lineWrapping];
