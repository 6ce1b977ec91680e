// The start of the document view: dropping, choosing or pasting a document, and the list of stored ones.

import { createLoader, getJson, postJson, runTask, uploadFile } from "./api.js";
import { createElement, queryElement, replaceKeepingFocus } from "./dom.js";
import { getView, updateState, watchState } from "./state.js";
import { tabStorage } from "./storage.js";

const DRAFT_KEY = "idiomine:draft";
const SAMPLE_TEXT = `The committee finally made a decision on Friday, after months of red tape. Its chair had pointed \
out that nobody had taken the cost into account, and two members got cold feet at the last minute.

“We are not out of the woods yet,” she said, keeping an eye on the clock. In spite of the setback, the plan will be \
carried out in the spring. On the other hand, it may turn out to be a drop in the ocean.`;

let maxUploadBytes;
let reloadDocuments;

export function initializeDocumentInput(metadata) {
  maxUploadBytes = metadata.max_upload_bytes;
  queryElement("#upload-limit").textContent = formatMegabytes(maxUploadBytes);
  queryElement("#document-directory").textContent = metadata.document_directory;
  const loadDocuments = createLoader(() => getJson("documents"), renderDocuments);
  reloadDocuments =
    watchState((state) => (getView(state) === "document" && !state.document ? {} : null), loadDocuments);

  const fileInput = queryElement("#file");
  queryElement("#choose-file").onclick = () => fileInput.click();
  fileInput.onchange = () => {
    const [file] = fileInput.files;
    if (file) openDocument(file, file.name).then(() => (fileInput.value = ""));
  };
  initializeDropping();

  const textarea = queryElement("#pasted-text");
  textarea.value = tabStorage.read(DRAFT_KEY) ?? "";
  textarea.oninput = () => tabStorage.write(DRAFT_KEY, textarea.value);
  queryElement("#submit-text").onclick = () => openDocument(new Blob([textarea.value]));
  textarea.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) queryElement("#submit-text").click();
  };
  Object.assign(queryElement("#try-sample"), {
    hidden: metadata.manifest.lang !== "en",
    onclick: () => openDocument(new Blob([SAMPLE_TEXT])),
  });
  addEventListener("paste", ({ target, clipboardData }) => {
    const text = clipboardData.getData("text/plain");
    const isInField = target.closest?.("input, textarea");
    if (text && !isInField && document.body.dataset.view === "document") openDocument(new Blob([text]));
  });
}

const formatMegabytes = (byteCount) => `${Math.ceil(byteCount / 2 ** 20)} MB`;

/** A file may be dropped on any view. Otherwise the browser would leave the page to show it. */
function initializeDropping() {
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("is-dragging");
  });
  addEventListener("dragleave", () => document.body.classList.remove("is-dragging"));
  addEventListener("drop", (event) => {
    const { files } = event.dataTransfer;
    document.body.classList.remove("is-dragging");
    if (!files.length) return;
    event.preventDefault();
    openDocument(files[0], files[0].name, files.length);
  });
}

/** Without `name`, `content` is pasted text. */
function openDocument(content, name = "", fileCount = 1) {
  return runTask(async () => {
    if (fileCount > 1) throw new Error("drop one file at a time, or a zip archive of several.");
    if (content.size > maxUploadBytes) {
      const sizes = `${formatMegabytes(content.size)}, and the limit is ${formatMegabytes(maxUploadBytes)}`;
      throw new Error(`“${name || "The text"}” has ${sizes}. Use \`idiomine tag\` for larger files.`);
    }
    const { id } = await uploadFile(content, { name });
    updateState({ view: "document", document: id, phrase: "" });
  }, { owner: openDocument });
}

function renderDocuments({ documents }) {
  const createItem = ([id, name]) => {
    const removeDocument = () => runTask(() => postJson("remove-document", { document: id })).then(reloadDocuments);
    return createElement("li", {},
      createElement("button", { className: "link", dir: "auto", onclick: () => updateState({ document: id }) }, name),
      createElement("button", { ariaLabel: `Remove ${name}`, onclick: removeDocument }, "Remove"));
  };
  queryElement("#stored-heading").hidden = !documents.length;
  replaceKeepingFocus(queryElement("#stored-documents"), documents.map(createItem));
}
