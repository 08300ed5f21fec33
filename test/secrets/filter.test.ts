import { statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { withoutCredentials } from "../../src/workspace/process/environment.js";
import { secretFilter } from "../../src/workspace/secrets/filter.js";
import { tempFolder } from "../support/workspace.js";
import { githubToken, keyLines, madeUp, privateKey, shape } from "./support.js";

const KEY = madeUp("key");
const PHRASE = "correct-horse-battery";

afterEach(() => vi.unstubAllEnvs());

const filterOn = (files) => secretFilter({ workspace: tempFolder(files) });

test.each([
  [".env", `API_KEY=${KEY}\n`, KEY],
  [".env", `\ufeffexport DB_PASSWORD="${PHRASE}" # mine\r\nA=1\r\n`, PHRASE],
  [".env", Buffer.from(`\ufeffDB_PASSWORD=${PHRASE}\r\n`, "utf16le"), PHRASE],
  [".env", "DB_PASSWORD='two words & more'", "two words & more"],
  [".env", `# OLD_TOKEN=${PHRASE}\n`, PHRASE],
  [".env", "DB_PASSWORD={x7!and-so-on", "{x7!and-so-on"],
  [".env", `STRIPE=${KEY}\n`, KEY],
  ["api/.env.local", `DATABASE_URL=postgres://app:${PHRASE}@db:5432/app\n`, PHRASE],
  [".env", "DATABASE_URL=postgres://app:p%40ss-w0rd@db/app\n", "p@ss-w0rd"],
  [".env", `CONNECTION=Server=db;Password=${PHRASE};Port=1\n`, PHRASE],
  [".npmrc", `//localhost:4873/:_authToken=${PHRASE}\n`, PHRASE],
  [".netrc", `machine a.example login me password ${PHRASE}\n`, PHRASE],
  [".pgpass", `db:5432:app:me:${PHRASE}\n`, PHRASE],
  [".aws/credentials", `[default]\naws_secret_access_key = ${PHRASE}\n`, PHRASE],
  ["config/secrets.yml", `production:\n  secret_key_base: ${PHRASE}\n`, PHRASE],
  ["secrets.yml", `db:\n  password: >-\n    ${PHRASE}\n  port: 1\n`, PHRASE],
  ["secrets.yml", `db:\n  password:\n    ${PHRASE}\n  port: 1\n`, PHRASE],
  ["secrets.yml", `api_keys:\r\n  - first\r\n  - ${PHRASE} # new\r\n`, PHRASE],
  ["secrets.toml", `password = """\n${PHRASE}"""\n`, PHRASE],
  ["secrets.json", JSON.stringify({ tokens: ["first", PHRASE] }, null, 2), PHRASE],
  [".env", `DBPASS=${PHRASE}\n`, PHRASE],
  [".env", `JWT_SALT=${PHRASE}\n`, PHRASE],
  [".env", `A=1\rDB_PASSWORD=${PHRASE}\rB=2\r`, PHRASE],
  ["secrets.yml", `password:\u00a0${PHRASE}\n`, PHRASE],
  ["config/master.key", `${KEY}\n`, KEY],
  ["credentials.json", JSON.stringify({ type: "service", private_key: privateKey }), keyLines[1]],
  ["server.key.bak", privateKey, keyLines[1]],
  ["server.key.bak", `${PHRASE}-4711\n`, `${PHRASE}-4711`],
  ["kubeconfig", `users:\n- user:\n    token: ${PHRASE}\n`, PHRASE],
  ["harness.config.json", JSON.stringify({ maxSteps: 3, apiKey: PHRASE }), PHRASE],
  [".git/config", `[remote "origin"]\n\turl = https://me:${PHRASE}@git.example/a.git\n`, PHRASE],
  [".git/config", `[remote "origin"]\n\turl = https://${KEY}@git.example/a.git\n`, KEY],
  [".git/config", `[http]\n\textraheader = AUTHORIZATION: basic ${KEY}\n`, KEY],
  ["infra/terraform.tfvars", `region = "eu-west-1"\ndb_password = "${PHRASE}"\n`, PHRASE],
  ["infra/terraform.tfvars", `datadog = "${KEY}"\n`, KEY],
  [".mcp.json", JSON.stringify({ a: { env: { SERVICE_TOKEN: PHRASE } } }), PHRASE],
  [".mcp.json", JSON.stringify({ a: { args: ["--api-key", PHRASE] } }, null, 2), PHRASE],
  [".mcp.json", JSON.stringify({ a: { headers: { Authorization: `Bearer ${PHRASE}` } } }), PHRASE],
])("a value in %s is masked wherever it turns up (%#)", (name, content, value) => {
  expect(shape(filterOn({ [name]: content }).mask(`saw ${value}.`))).toBe("saw #.");
});

test("the ordinary values of secret files and variables stay", () => {
  const values = {
    NODE_ENV: "production",
    API_URL: "https://api.example.com/v1/orders",
    MODEL: "gpt-4o-mini-2024-07-18",
    REGION: "ap-southeast-2",
    DB_USER: "acme_shop",
    POSTGRES_PASSWORD: "postgres",
    JWT_SECRET: "dev_secret",
    API_KEY: "your-key-goes-here",
    PIN_TOKEN: "abc123",
    TOKEN_TTL: "3600000000",
    TOKEN_URL: "https://login.example.com/oauth2/token",
    GOOGLE_APPLICATION_CREDENTIALS: "/etc/app/service.json",
    CACHE_KEY: "orders-by-customer",
  };
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
  const text = Object.entries({ ...values, DB_PASSWORD: "acme_shop" }).map((pair) => pair.join("="));
  expect(filterOn({ ".env": text.join("\n") }).mask(text.join("\n"))).toBe(text.join("\n"));
});

test.each([
  `"integrity": "sha512-${madeUp("lock", 80)}==",`,
  `checksum = "${"0123456789abcdef".repeat(4)}"`,
  `AWS_ACCESS_KEY_ID=${["AKIA", "IOSFODNN7", "EXAMPLE"].join("")}`,
  `GITHUB_TOKEN=${["gh", "p_", "x".repeat(36)].join("")}`,
  "API_KEY=test-key-123 npm test",
  'API_KEY="$OPENAI_API_KEY" ./run.sh',
  "client = Client(API_KEY=settings.oauth2Client1Key3,",
  'SECRET_KEY=os.environ["S3_SECRET_KEY_V2"]',
  'const token = "a1b2c3d4e5f6a7b8c9d0";',
  "postgres://user:password@localhost:5432/app",
  '<div class="sk-fading-circle-with-a-very-long-class-name">',
  `if (pem.startsWith("${privateKey.split("\n")[0]}")) return parse(pem);`,
])("%s is left alone", (text) => expect(secretFilter().mask(text)).toBe(text));

test.each([
  [`remote: ${githubToken}\n`, "remote: #\n"],
  [`key "${["sk", "-proj-", madeUp("openai", 48)].join("")}"`, 'key "#"'],
  [`id ${["AKIA", "Q7RM2PZ4TB6NW3XD"].join("")}`, "id #"],
  [`aws_secret_access_key = ${madeUp("aws", 40)}\n`, "aws_secret_access_key = #\n"],
  [`SERVICE_TOKEN=${KEY}\n`, "SERVICE_TOKEN=#\n"],
  [`redis://:${KEY}@cache:6379`, "redis://:#@cache:6379"],
  [`> Authorization: Bearer ${KEY}\r\n`, "> Authorization: Bearer #\r\n"],
])("a token is known by its shape (%#)", (text, masked) => {
  const { mask } = secretFilter();
  expect([shape(mask(text)), mask(mask(text))]).toEqual([masked, mask(text)]);
});

test.each([
  ["as a file", (key) => key],
  ["with CRLF", (key) => key.replaceAll("\n", "\r\n")],
  ["in a string", (key) => JSON.stringify(key)],
  ["in a diff", (key) => key.replace(/^(?=.)/gm, "+")],
  ["without its end", (key) => key.split("\n").slice(0, 3).join("\n")],
])("a private key %s loses each of its lines", (_, written) => {
  const expected = keyLines.reduce((text, line) => text.replace(line, "#"), written(privateKey));
  expect(shape(secretFilter().mask(written(privateKey)))).toBe(expected);
});

test("a variable's value is masked as JSON and an address spell it, and when a test runner shortens it", () => {
  vi.stubEnv("MAIL_PASSWORD", 'a"b/c&d-e-f');
  vi.stubEnv("openaiApiKey", KEY);
  const text = `${JSON.stringify('a"b/c&d-e-f')} ?p=a%22b%2Fc%26d-e-f ${KEY.slice(0, 12)}...${KEY.slice(-13)}`;
  expect(shape(secretFilter().mask(text))).toBe('"#" ?p=# #...#');
});

test("however text is split into chunks, no part of a secret gets through and nothing else is lost", () => {
  const values = [KEY, "two words & more"];
  const secrets = secretFilter({ values });
  const pieces = [
    ...values,
    githubToken,
    privateKey,
    `A_TOKEN=${madeUp("old")}`,
    "plain words",
    "é😀",
    "x".repeat(5000),
  ];
  const texts = fc.array(fc.tuple(fc.constantFrom(...pieces), fc.constantFrom(" ", "\n", "\r\n")), { maxLength: 6 });
  const property = fc.property(texts, fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 }), (parts, sizes) => {
    const text = parts.flat().join("");
    const stream = secrets.stream();
    let shown = "";
    for (let [at, count] = [0, 0]; at < text.length; count++) {
      const size = text.startsWith("x".repeat(400), at) ? 400 : sizes[count % sizes.length];
      shown += stream.push(text.slice(at, at + size));
      at += size;
    }
    // A token's first letters look like a word, and show only which service it is for.
    expect((shown + stream.end()).replace(/gh?p?(?=\[secret)/g, "")).toBe(secrets.mask(text));
  });
  fc.assert(property, { seed: 19, numRuns: 150 });
});

test("a prompt and a row of dots are passed on at once", () => {
  const stream = secretFilter({ values: [KEY] }).stream();
  expect(["Continue?", "\n..F."].map(stream.push)).toEqual(["Continue?", "\n..F."]);
});

test("a mask depends on the value and on a private key that is kept", () => {
  const [keyFile, other] = [join(tempFolder(), "state", "mask.key"), join(tempFolder(), "mask.key")];
  const masks = [keyFile, keyFile, other].map((file) => secretFilter({ values: [KEY], keyFile: file }).mask(KEY));
  expect([masks[1] === masks[0], masks[2] === masks[0]]).toEqual([true, false]);
  expect(statSync(keyFile).mode & 0o077).toBe(0);
});

test("variables that hold credentials are withheld unless they are listed", () => {
  const kept = {
    PATH: "/bin",
    PWD: "/a",
    SSH_AUTH_SOCK: "/a/b",
    SKIP_AUTH: "1",
    GIT_CONFIG_KEY_0: "core.editor",
    MAX_TOKENS: "100",
    REDIS_URL: "redis://cache:6379",
    NPM_TOKEN: KEY,
  };
  const withheld = { OPENAI_API_KEY: KEY, PGPASSWORD: "pw", DATABASE_URL: "postgres://a:b@db/c", GH: githubToken };
  expect(withoutCredentials({ ...kept, ...withheld }, ["NPM_TOKEN"])).toEqual(kept);
});
