/** A regular expression that matches exactly this text, with or without the `u` flag. */
export function literally(text: string): string {
  return text.replace(/[|\\{}()[\]^$+*?.]/g, "\\$&");
}

/** Undefined for what is no pattern in JavaScript. Unicode mode rejects harmless escapes such as `\-`, so it is not demanded. */
export function nativeRegExp(source: string, flags: string = "u"): RegExp | undefined {
  try {
    return new RegExp(source, flags);
  } catch {
    return flags ? nativeRegExp(source, "") : undefined;
  }
}
