// "Apply", in the report of a search: writes the new template into the prompt's cell.

import type { NotebookPanel } from "@jupyterlab/notebook";
import { cellParts } from "./cell-parts";
import { codeCells } from "./code-cells";

interface Change {
  prompt: string;
  before: string;
  after: string;
}

/** Gives words for the author. JupyterLab takes the change out of an output that it does not trust. */
export function applyTemplate(panel: NotebookPanel, change: string | undefined): string {
  if (!change) return "This notebook is not trusted yet. Run the search's cell again first.";
  const { prompt, before, after } = JSON.parse(change) as Change;
  const defining = codeCells(panel).flatMap((cell) => {
    const source = cell.sharedModel.getSource();
    const parts = cellParts(source);
    if (parts?.kind !== "prompt" || parts.name !== prompt) return [];
    return [{ cell, body: parts.body, template: source.slice(parts.body.from).trimEnd() }];
  });
  defining.sort((a, b) => (b.cell.executionCount ?? 0) - (a.cell.executionCount ?? 0));
  if (defining.some(({ template }) => template === after.trimEnd())) return "The cell has this template already.";
  const found = defining.find(({ template }) => template === before.trimEnd());
  if (!found)
    return `No %%prompt ${prompt} cell holds the original any more, so nothing was written. Copy the text below.`;

  const { cell, body } = found;
  cell.sharedModel.updateSource(body.from, body.to, after);
  const { content } = panel;
  content.activeCellIndex = content.widgets.findIndex((each) => each.model === cell);
  content.mode = "edit";
  void content.scrollToItem(content.activeCellIndex);
  return "Written into the prompt's cell. Run the cell to use it, or undo to take it back.";
}
