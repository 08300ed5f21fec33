/** A regular expression that matches exactly this text, with or without the `u` flag. */
export function literally(text: string): string {
  return text.replace(/[|\\{}()[\]^$+*?.]/g, "\\$&");
}
