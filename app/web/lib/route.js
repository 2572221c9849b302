// Addresses have the form #/DATASET/PAGE?name=value.

export function current() {
  const [path, ...query] = location.hash.slice(2).split("?");
  const [dataset, page] = path.split("/").map(decode);
  const parameters = Object.fromEntries(new URLSearchParams(query.join("?")));
  return { dataset, page: page || (dataset && "images"), parameters };
}

export function link(dataset, page, parameters) {
  return `#/${encodeURIComponent(dataset)}/${page}${queryString(parameters)}`;
}

export function go(address) {
  if (location.hash === address) refresh();
  else location.hash = address;
}

/** Draw the page again with fresh data. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}

/** Put a choice made within the page into the address, without drawing the page again. */
export function remember(changes) {
  const { dataset, page, parameters } = current();
  history.replaceState(null, "", link(dataset, page, { ...parameters, ...changes }));
}

/** Empty values are left out, and a list repeats its name. */
export function queryString(parameters = {}) {
  const pairs = Object.entries(parameters)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value || value === 0);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
