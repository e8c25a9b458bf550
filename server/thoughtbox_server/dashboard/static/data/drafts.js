// What a person has typed and not sent. It lasts as long as the tab, through reloads.

const PREFIX = "thoughtbox.draft ";

export const readDraft = (name) => JSON.parse(sessionStorage.getItem(PREFIX + name)) ?? {};

export function changeDraft(name, changes) {
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify({ ...readDraft(name), ...changes }));
  } catch {
    // The storage is full. The text is still in its field.
  }
}

export const dropDraft = (name) => sessionStorage.removeItem(PREFIX + name);
