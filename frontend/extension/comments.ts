// Which kind of comment Ctrl+/ makes, by the line on which the selection starts.

import { EditorState } from "@codemirror/state";
import { cellParts } from "./cell-parts";

const PYTHON = { line: "#" };
const TEMPLATE = { block: { open: "{#", close: "#}" } };
/** A selection that ran from the header into the body has commented out the rule too, and must toggle back. */
const RULE = /^(?:# )?---[ \t]*$/m;

function tokensAt(text: string, position: number): object {
  const parts = cellParts(text);
  const rule = parts?.kind === "prompt" ? RULE.exec(text) : null;
  // Without its magic the cell is Python, whose own Ctrl+/ brings it back.
  if (!parts || position <= (rule ? rule.index + rule[0].length : parts.magic.to)) return PYTHON;
  return parts.isTemplate ? TEMPLATE : {}; // Literal text has no comments.
}

export const comments = EditorState.languageData.of((state, position) => [
  { commentTokens: tokensAt(state.doc.toString(), position) },
]);
