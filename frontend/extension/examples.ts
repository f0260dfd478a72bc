// "Keep as example": writes the line into the header of the prompt's cell.

import type { NotebookPanel } from "@jupyterlab/notebook";
import type { KeepRequest } from "../keeping";
import { cellParts } from "./cell-parts";
import { codeCells } from "./code-cells";

/** `pane` is where the button was pressed. Gives words for the author. */
export function keepExample(panel: NotebookPanel, pane: Node, { prompt, line }: KeepRequest): string {
  const defining = codeCells(panel).flatMap((cell) => {
    const parts = cellParts(cell.sharedModel.getSource());
    return parts?.kind === "prompt" && parts.name === prompt ? [{ cell, parts }] : [];
  });
  const own = panel.content.widgets.find((cell) => cell.node.contains(pane))?.model;
  const lastRun = defining.sort((a, b) => (a.cell.executionCount ?? 0) - (b.cell.executionCount ?? 0)).at(-1);
  const found = defining.find(({ cell }) => cell === own) ?? lastRun;
  if (!found) return `No cell here starts with %%prompt ${prompt}. Use Copy as example.`;

  const { cell, parts } = found;
  const header = cell.sharedModel.getSource().slice(0, parts.rule?.from ?? 0);
  if (header.split("\n").includes(line)) return "The header has this example already.";
  if (parts.rule) cell.sharedModel.updateSource(parts.rule.from, parts.rule.from, `${line}\n`);
  else cell.sharedModel.updateSource(parts.magic.to, parts.magic.to, `\n${line}\n---`);
  return "Written into the header. Run the prompt's cell to use it.";
}
