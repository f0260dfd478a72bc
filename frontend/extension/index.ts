// The JupyterLab extension. It also loads in Notebook 7.

import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import { CodeCellModel } from "@jupyterlab/cells";
import { EditorExtensionRegistry, IEditorExtensionRegistry, IEditorLanguageRegistry } from "@jupyterlab/codemirror";
import { INotebookTracker, NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import { CAN_KEEP, KEEP_EVENT, type KeepRequest } from "../keeping";
import { applyTemplate } from "./applying";
import { editing } from "./editor";
import { keepExample } from "./examples";
import { cellLanguage } from "./language";
import { Reporter } from "./reporter";
import { followSavedPreviews } from "./saved-previews";

const editor: JupyterFrontEndPlugin<void> = {
  id: "prompt-kit:editor",
  description: "Edits a prompt's header as Python and its body as prose.",
  autoStart: true,
  requires: [IEditorExtensionRegistry, IEditorLanguageRegistry],
  async activate(_, extensions: IEditorExtensionRegistry, languages: IEditorLanguageRegistry) {
    const python = (await languages.getLanguage("text/x-python"))?.support;
    if (!python) return;
    const language = cellLanguage(python.language.parser);
    extensions.addExtension({
      name: "prompt-kit:editor",
      factory: ({ model }) =>
        model instanceof CodeCellModel
          ? EditorExtensionRegistry.createImmutableExtension(editing(model, language))
          : null,
    });
  },
};

const notebook: JupyterFrontEndPlugin<void> = {
  id: "prompt-kit:notebook",
  description: "Tells the kernel what the notebook holds, and writes examples and templates into its cells.",
  autoStart: true,
  requires: [INotebookTracker],
  activate(app, tracker: INotebookTracker) {
    const reporters = new Map<NotebookPanel, Reporter>();
    const adopt = (panel: NotebookPanel) => {
      reporters.set(panel, new Reporter(panel));
      panel.disposed.connect(() => reporters.delete(panel));
      followSavedPreviews(panel);
    };
    tracker.forEach(adopt);
    tracker.widgetAdded.connect((_, panel) => adopt(panel));

    NotebookActions.executionScheduled.connect((_, { notebook }) => {
      reporters.get(notebook.parent as NotebookPanel)?.report();
    });
    window.addEventListener("focus", () => reporters.forEach((each) => each.reportAfresh()));
    app.serviceManager.contents.fileChanged.connect((_, { newValue, oldValue }) => {
      if (!(newValue ?? oldValue)?.path?.endsWith(".ipynb")) reporters.forEach((each) => each.noteSavedFile());
    });

    document.body.toggleAttribute(CAN_KEEP, true);
    document.addEventListener(KEEP_EVENT, (event) => {
      const pane = event.target as Node;
      const request = (event as CustomEvent<KeepRequest>).detail;
      const panel = tracker.find((each) => each.node.contains(pane)) ?? tracker.currentWidget;
      request.answer(panel ? keepExample(panel, pane, request) : "No notebook is open. Use Copy as example.");
    });
    document.addEventListener("click", ({ target }) => {
      const button = target instanceof Element ? target.closest<HTMLElement>(".pk-apply > button") : null;
      const panel = button && (tracker.find((each) => each.node.contains(button)) ?? tracker.currentWidget);
      if (panel) button.nextElementSibling?.replaceChildren(applyTemplate(panel, button.dataset.change));
    });
  },
};

export default [editor, notebook];
