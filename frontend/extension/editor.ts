// Turns the kit's editing on in a cell for as long as it starts with one of the kit's magics.

import type { Language } from "@codemirror/language";
import { Compartment, EditorState, type Extension, Prec } from "@codemirror/state";
import type { ICodeCellModel } from "@jupyterlab/cells";
import { cellParts } from "./cell-parts";
import { comments } from "./comments";
import { errorLines } from "./error-lines";
import { highlighting } from "./highlighting";

const isKitCell = (text: string) => cellParts(text.slice(0, 500)) !== null;

export function editing(cell: ICodeCellModel, language: Language): Extension {
  const compartment = new Compartment();
  const on = [Prec.highest([comments, language]), highlighting, errorLines(cell)];
  const follow = EditorState.transactionExtender.of(({ docChanged, newDoc, startState }) => {
    const isOn = compartment.get(startState) === on;
    if (!docChanged || isKitCell(newDoc.sliceString(0, 500)) === isOn) return null;
    return { effects: compartment.reconfigure(isOn ? [] : on) };
  });
  return [compartment.of(isKitCell(cell.sharedModel.getSource()) ? on : []), follow];
}
