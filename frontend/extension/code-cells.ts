import { isCodeCellModel } from "@jupyterlab/cells";
import type { NotebookPanel } from "@jupyterlab/notebook";

export const codeCells = (panel: NotebookPanel) => [...(panel.model?.cells ?? [])].filter(isCodeCellModel);
