export function saveFile(name: string, contents: BlobPart, type: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([contents], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Safe on any system, and in a command. */
export const fileName = (title: string): string =>
  ['gymlet', ...(title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])]
    .join('-')
    .replace(/^gymlet-(?=gymlet)/, '')
    .slice(0, 80);
