// Marks the lines that a cell's errors and warnings name.

import type { Extension, Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import type { ICodeCellModel } from "@jupyterlab/cells";
import { cellParts } from "./cell-parts";
import { wash } from "./highlighting";
import { savedPreviewTag } from "./saved-previews";

interface Blame {
  level: "error" | "warning";
  message: string;
  name: string | undefined;
  number: number;
  quoted: string;
}

// How `Place` in prompt_kit/runtime/kit_error.py prints. Reading the outputs keeps the marks through a reload.
const PLACE = /(?:this cell|(?:prompt|partial) '(.+)'), line (\d+):\n {4}(.+)/g;

function* reports({ outputs }: ICodeCellModel): Generator<[Blame["level"], string]> {
  for (let index = 0; index < outputs.length; index++) {
    const { type, data, metadata } = outputs.get(index);
    const error = data["application/vnd.jupyter.error"] as { evalue: string } | undefined;
    const stderr = data["application/vnd.jupyter.stderr"] as string | undefined;
    if (type === "error" && error) yield ["error", error.evalue];
    // An error has this type too, for its traceback in terminal colours.
    if (type === "stream") for (const warning of stderr?.split(/^(?=Warning)/m) ?? []) yield ["warning", warning];
    if (savedPreviewTag(metadata)?.failed) yield ["error", data["text/plain"] as string];
  }
}

function blames(cell: ICodeCellModel): Blame[] {
  return [...reports(cell)].flatMap(([level, text]) =>
    [...text.matchAll(PLACE)].map(([, name, number, quoted = ""]) => {
      return { level, message: text.split("\n")[0] ?? "", name, number: Number(number), quoted };
    }),
  );
}

/** The mark follows its line as others come and go, and ends when the line is edited. */
function lineOf(blame: Blame, doc: Text, magicLine: number): number | undefined {
  const squeezed = (text: string) => text.replace(/\s/g, "");
  const quoted = squeezed(blame.quoted);
  const fits = (text: string) => (quoted.endsWith("…") ? text.startsWith(quoted.slice(0, -1)) : text === quoted);
  const numbers = [...doc.iterLines()].flatMap((text, index) => (fits(squeezed(text)) ? [index + 1] : []));
  const wanted = magicLine + blame.number - 1;
  return numbers.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted))[0];
}

function decorate(found: Blame[], doc: Text): DecorationSet {
  const parts = found.length ? cellParts(doc.toString()) : null;
  if (!parts) return Decoration.none;
  const lines = found
    .filter(({ name }) => name === undefined || name === parts.name)
    .flatMap((blame) => {
      const number = lineOf(blame, doc, doc.lineAt(parts.magic.from).number);
      const decoration = Decoration.line({ class: `cm-pk-${blame.level}`, attributes: { title: blame.message } });
      return number ? [decoration.range(doc.line(number).from)] : [];
    });
  return Decoration.set(lines, true);
}

const flagged = (hue: string) => ({ background: wash(hue), boxShadow: `inset 3px 0 ${hue}` });

const theme = EditorView.baseTheme({
  ".cm-line.cm-pk-warning": flagged("#d98c00"),
  ".cm-line.cm-pk-error": flagged("#e5484d"),
});

export function errorLines(cell: ICodeCellModel): Extension {
  const define = (view: EditorView) => {
    let found = blames(cell);
    const reread = () => {
      const before = found;
      found = blames(cell);
      if (before.length || found.length) view.dispatch();
    };
    cell.outputs.changed.connect(reread);
    cell.outputs.stateChanged.connect(reread);
    return {
      marks: decorate(found, view.state.doc),
      update({ state }: ViewUpdate) {
        this.marks = decorate(found, state.doc);
      },
      destroy() {
        cell.outputs?.changed.disconnect(reread); // A disposed cell has no outputs.
        cell.outputs?.stateChanged.disconnect(reread);
      },
    };
  };
  return [ViewPlugin.define(define, { decorations: (plugin) => plugin.marks }), theme];
}
