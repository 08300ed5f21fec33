export function evaluate(text) {
  const tokens = text.match(/\d+(\.\d+)?|\S/g) ?? [];
  const take = (token) => tokens[0] === token && tokens.shift();
  function atom() {
    if (take("-")) return -atom();
    if (!take("(")) return Number(tokens.shift());
    const value = sum();
    take(")");
    return value;
  }
  function power() {
    let value = atom();
    while (take("^")) value **= atom();
    return value;
  }
  function product() {
    const value = power();
    if (take("*")) return value * product();
    return take("/") ? value / product() : value;
  }
  function sum() {
    const value = product();
    if (take("+")) return value + sum();
    return take("-") ? value - sum() : value;
  }
  return sum();
}
