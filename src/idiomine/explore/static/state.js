// The UI state is stored in the URL's query string, so that links, reloading and the Back button work.

const VIEWS = ["list", "plot", "headword", "document"];

const subscribers = [];
let defaultView = "list";

export const getState = () => Object.fromEntries(new URLSearchParams(location.search));

/** Parameters with empty values are omitted. */
export function buildQueryString(parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `?${query}` : "";
}

/** Consecutive changes with the same `series`, such as typing in one field, share one history entry. */
export function updateState(changes, { series = null } = {}) {
  const queryString = buildQueryString({ ...getState(), ...changes });
  if (queryString !== location.search) {
    const isContinued = series && history.state?.series === series;
    history[isContinued ? "replaceState" : "pushState"]({ series }, "", `/${queryString}`);
  }
  notifySubscribers();
}

export const selectPhrase = (phrase) => updateState({ phrase }, { series: "selection" });

/** Call `listener` with `selector(state)` when that changes and is not null. The returned function forces a call. */
export function watchState(selector, listener) {
  const subscriber = { selector, listener, previousJson: undefined };
  subscribers.push(subscriber);
  return function forceUpdate() {
    subscriber.previousJson = undefined;
    notifySubscribers();
  };
}

export function notifySubscribers() {
  for (const subscriber of subscribers) {
    const selection = subscriber.selector(getState());
    const json = JSON.stringify(selection);
    if (json === subscriber.previousJson) continue;
    subscriber.previousJson = json;
    if (selection !== null) subscriber.listener(selection);
  }
}

export const isFilter = (name) => /^(search|flag|mark|length|category|new|min_.+|max_.+)$/.test(name);
export const getFilters = (state) =>
  Object.fromEntries(Object.entries(state).filter(([name]) => isFilter(name)).sort());
export const getView = (state) => (VIEWS.includes(state.view) ? state.view : defaultView);
export const setDefaultView = (view) => (defaultView = view);

addEventListener("popstate", notifySubscribers);
