// Web storage, which the browser may have disabled or filled. A failed read gives null, and a failed write is ignored.

function createStorage(name) {
  function callSafely(operation) {
    try {
      return operation(window[name]);
    } catch {
      return null;
    }
  }
  return {
    read: (key) => callSafely((storage) => JSON.parse(storage.getItem(key))),
    write: (key, value) => callSafely((storage) => storage.setItem(key, JSON.stringify(value))),
    remove: (key) => callSafely((storage) => storage.removeItem(key)),
    listKeys: (prefix) => callSafely((storage) => Object.keys(storage).filter((key) => key.startsWith(prefix))) ?? [],
  };
}

export const tabStorage = createStorage("sessionStorage");
export const sharedStorage = createStorage("localStorage");
