// What outlasts a reload, apart for each client's address. A browser may forbid all storage.

const slot = (name) => `omoide ${location.pathname} ${name}`;

export function recall(name) {
  try {
    return sessionStorage.getItem(slot(name)) ?? "";
  } catch {
    return "";
  }
}

export function remember(name, value) {
  try {
    sessionStorage.setItem(slot(name), value);
  } catch {
    // It then lasts only as long as the page.
  }
}
