// The entry point: initialization of the components.

import { getJson, runTask } from "./api.js";
import { initializeConcordance } from "./concordance.js";
import { initializeControls } from "./controls.js";
import { initializeDecisionFields } from "./decision_fields.js";
import { initializeDecisions } from "./decisions.js";
import { documentNavigator, initializeDocument, selectOccurrenceCell } from "./document.js";
import { initializeDocumentInput } from "./document_input.js";
import { initializeEntry } from "./entry.js";
import { headwordNavigator, initializeHeadword } from "./headword.js";
import { initializeHistory } from "./history.js";
import { initializeList, listNavigator } from "./list.js";
import { initializeMarks } from "./marks.js";
import { initializePlot } from "./plot.js";
import { initializeShortcuts } from "./shortcuts.js";
import { notifySubscribers, selectPhrase, setDefaultView } from "./state.js";

const plotNavigator = { moveSelection() {}, findMarkTarget() {} };

function selectCell(expression, column) {
  if (column.startsWith("occurrence:")) selectOccurrenceCell(expression, column);
  else selectPhrase(expression);
}

runTask(async () => {
  const metadata = await getJson("metadata");
  await initializeDecisions(metadata);
  setDefaultView(metadata.has_run ? "list" : "document");
  initializeMarks();
  initializePlot(metadata);
  initializeControls(metadata);
  initializeDecisionFields(metadata);
  initializeEntry(metadata);
  initializeConcordance(metadata);
  initializeList(metadata);
  initializeHeadword(metadata);
  initializeDocumentInput(metadata);
  initializeDocument(metadata);
  initializeHistory(selectCell);
  initializeShortcuts({
    list: listNavigator,
    plot: plotNavigator,
    headword: headwordNavigator,
    document: documentNavigator,
  });
  notifySubscribers();
  document.body.classList.add("is-ready");
}, { retry: () => location.reload() });
