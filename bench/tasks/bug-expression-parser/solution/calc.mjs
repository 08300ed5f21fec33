export function evaluate(text) {
  const tokens = text.match(/\d+(\.\d+)?|\S/g) ?? [];
  const take = (token) => tokens[0] === token && tokens.shift();
  function atom() {
    if (/^\d/.test(tokens[0] ?? "")) return Number(tokens.shift());
    if (!take("(")) throw new Error("Expected a value");
    const value = sum();
    if (!take(")")) throw new Error("Expected )");
    return value;
  }
  function signed() {
    if (take("-")) return -signed();
    const value = atom();
    return take("^") ? value ** signed() : value;
  }
  function product() {
    let value = signed();
    for (;;) {
      if (take("*")) value *= signed();
      else if (take("/")) value /= signed();
      else return value;
    }
  }
  function sum() {
    let value = product();
    for (;;) {
      if (take("+")) value += product();
      else if (take("-")) value -= product();
      else return value;
    }
  }
  const value = sum();
  if (tokens.length > 0) throw new Error(`Unexpected ${tokens[0]}`);
  return value;
}
