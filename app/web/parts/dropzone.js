// Take files and folders, dropped or chosen, as a list of { name, file }.

import { h } from "../lib/dom.js";
import { attempt, button } from "./widgets.js";

export function dropzone(text, onFiles) {
  const take = async (found) => {
    const entries = (await found).filter(
      ({ name }) => !name.split("/").some((part) => part.startsWith(".")),
    );
    if (!entries.length) throw new Error("There are no files in that.");
    await onFiles(entries);
  };
  const zone = h(
    "div.dropzone",
    {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: (event) => {
        zone.classList.remove("over");
        attempt(() => take(dropped(event.dataTransfer)));
      },
    },
    h("p", text),
    h(
      "div.row",
      chooser("Choose files", take, { multiple: true }),
      chooser("Choose a folder", take, { webkitdirectory: true }),
    ),
  );
  return zone;
}

/** A button that opens the system's file dialog. */
export function chooser(text, onFiles, attributes) {
  const input = h("input", { type: "file", hidden: true, onchange: chosen, ...attributes });
  function chosen() {
    const entries = [...input.files].map((file) => ({
      name: file.webkitRelativePath || file.name,
      file,
    }));
    input.value = "";
    if (entries.length) attempt(() => onFiles(entries));
  }
  return [button(text, () => input.click()), input];
}

async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : { name: file.name, file };
  });
  return (await Promise.all(found)).flat();
}

async function walk(entry) {
  if (entry.isFile)
    return { name: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) };
  const reader = entry.createReader();
  const found = [];
  // A reader hands over about a hundred entries at a time.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
    found.push(await Promise.all(batch.map(walk)));
  }
  return found.flat(2);
}
