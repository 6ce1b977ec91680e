// Requests to the API, the access token, the busy indicator and the error banner.

import { createElement, queryElement } from "./dom.js";
import { capitalizeText } from "./format.js";
import { buildQueryString, getState } from "./state.js";
import { sharedStorage, tabStorage } from "./storage.js";

const TOKEN_KEY = "idiomine:token";
const DOWNLOAD_LIFETIME_MILLISECONDS = 60_000;

const token = loadToken();
const prefetchedResponses = new Map(); // by endpoint
const retriesByOwner = new Map(); // of the tasks that failed because the server did not respond
let pendingTaskCount = 0;
let errorOwner = null;

/** Move the token from the address bar to storage, where reloads and new tabs find it. */
function loadToken() {
  const { token: urlToken, ...state } = getState();
  if (urlToken) {
    sharedStorage.write(TOKEN_KEY, urlToken);
    if (sharedStorage.read(TOKEN_KEY)) history.replaceState(null, "", `/${buildQueryString(state)}`);
  }
  const value = urlToken ?? tabStorage.read(TOKEN_KEY) ?? sharedStorage.read(TOKEN_KEY);
  tabStorage.write(TOKEN_KEY, value);
  return value;
}

/** The message stays until it is dismissed or a task of the same `owner` succeeds. */
export function showError(message, { owner = null, retry = null } = {}) {
  errorOwner = owner;
  queryElement("#error-banner span").textContent = capitalizeText(message);
  Object.assign(queryElement("#retry"), { hidden: !retry, onclick: retry });
  queryElement("#error-banner").hidden = false;
}

export function retryUnansweredTasks() {
  for (const retry of [...retriesByOwner.values()]) retry();
}

export function clearError(owner) {
  retriesByOwner.delete(owner);
  if (owner === errorOwner) queryElement("#error-banner").hidden = true;
}

/** The body is aria-busy until `task` settles. If it fails, the error is shown and the result is undefined. */
export async function runTask(task, { owner = task, retry = null } = {}) {
  pendingTaskCount += 1;
  document.body.ariaBusy = "true";
  try {
    const result = await task();
    clearError(owner);
    return result;
  } catch (error) {
    if (retry && !error.status) retriesByOwner.set(owner, retry);
    const retryTasks = retriesByOwner.has(owner) ? retryUnansweredTasks : retry;
    showError(error.message, { owner, retry: error.status === 422 ? null : retryTasks });
  } finally {
    pendingTaskCount -= 1;
    if (!pendingTaskCount) document.body.ariaBusy = "false";
  }
}

/** An error has the response's `status`, if there was a response. */
async function sendRequest(url, options = {}) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(token)}`, ...options.headers };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error("the server does not respond. If it has stopped, start `idiomine explore` again.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `the request failed with status ${response.status}.` }));
  throw Object.assign(new Error(body.error), { status: response.status });
}

export async function getJson(endpoint, query = {}, signal = null) {
  const url = `/api/${endpoint}${buildQueryString(query)}`;
  const prefetched = prefetchedResponses.get(endpoint);
  if (prefetched?.url === url) prefetchedResponses.delete(endpoint);
  return (prefetched?.url === url && (await prefetched.body)) || (await sendRequest(url, { signal })).json();
}

/** Start a request whose response the next `getJson` with the same arguments uses, unless it fails. */
export function prefetchJson(endpoint, query) {
  const url = `/api/${endpoint}${buildQueryString(query)}`;
  if (prefetchedResponses.get(endpoint)?.url === url) return;
  prefetchedResponses.set(endpoint,
    { url, body: sendRequest(url).then((response) => response.json()).catch(() => null) });
}

export async function postJson(endpoint, body, signal = null) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await sendRequest(`/api/${endpoint}`, { ...options, signal })).json();
}

export const uploadFile = async (content, query) =>
  (await sendRequest(`/api/upload${buildQueryString(query)}`, { method: "POST", body: content })).json();

/** Save `/download/RESOURCE.FORMAT` as `BASE_NAME.FORMAT`. */
export async function downloadFile(resource, format, query, baseName) {
  const response = await sendRequest(`/download/${resource}.${format}${buildQueryString(query)}`);
  const href = URL.createObjectURL(await response.blob());
  createElement("a", { href, download: `${baseName}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFETIME_MILLISECONDS);
}

/**
 * Return a function that calls `requestData(query)`, then `renderResponse(response, query)` or `renderFailure(query)`.
 * One request is in flight at a time and only the latest query is rendered, so key repeats do not queue requests.
 */
export function createLoader(requestData, renderResponse, renderFailure = () => {}) {
  let pendingQuery = null;
  let lastQuery = null;
  let activeTask = null;
  async function processQueries() {
    try {
      while (pendingQuery) {
        const query = pendingQuery;
        pendingQuery = null;
        const [result] = await Promise.allSettled([requestData(query)]);
        if (pendingQuery) continue;
        if (result.reason) {
          renderFailure(query);
          throw result.reason;
        }
        renderResponse(result.value, query);
      }
    } finally {
      activeTask = null;
    }
  }
  function load(query) {
    pendingQuery = lastQuery = query;
    return (activeTask ??= runTask(processQueries, { owner: load, retry: () => load(lastQuery) }));
  }
  return load;
}

queryElement("#dismiss-error").onclick = () => clearError(errorOwner);
