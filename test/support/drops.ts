/** Drops `{ path: contents }` on the page. Paths with a slash arrive as a folder does, by the browser's entries. */
export async function dropFiles(page, files) {
  const encoded = Object.entries(files).map(([path, contents]) => [path, Buffer.from(contents).toString('base64')]);
  await page.getByRole('main').waitFor();
  await page.evaluate((encoded) => {
    const entries = encoded.map(([path, base64]) => {
      const file = new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], path.split('/').at(-1));
      return { isFile: true, fullPath: `/${path}`, file: (take) => take(file) };
    });
    const dataTransfer = { types: ['Files'], items: entries.map((entry) => ({ webkitGetAsEntry: () => entry })) };
    document.body.dispatchEvent(Object.assign(new Event('drop', { bubbles: true }), { dataTransfer }));
  }, encoded);
}
