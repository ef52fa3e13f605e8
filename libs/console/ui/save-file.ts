/** Long enough for any browser to have begun reading the file. */
const URL_LIFE_MS = 60_000;

/** A plain link cannot carry the key, so a download is fetched first and handed over here. */
export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}
