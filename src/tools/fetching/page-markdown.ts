import { runInNewContext } from "node:vm";
import { Readability } from "@mozilla/readability";
import { parseHTML } from "linkedom";
import TurndownService from "turndown";
import { ToolError } from "../../core/errors.js";
import { fenced } from "../../core/text.js";

/** What is used of the DOM, whose own types curb is built without. */
interface PageElement {
  readonly nodeName: string;
  readonly textContent: string | null;
  readonly firstChild: PageElement | null;
  readonly lastElementChild: PageElement | null;
  readonly children: ArrayLike<PageElement>;
  getAttribute(name: string): string | null;
}

const TIME_LIMIT_MS = 10_000;
const NOT_CONTENT = `script, style, noscript, template, svg, canvas, iframe, object, nav, button, select, dialog, body > header,
  body > footer, body > aside, [role=navigation], [role=banner], [role=contentinfo], [role=search], [aria-hidden=true], [hidden]`;

/** A page's own content, without scripts and navigation. */
export function pageMarkdown(html: string, url: URL): string {
  try {
    // Only this can stop code that never yields. Nothing of the page runs.
    return runInNewContext("convert()", { convert: () => convert(html, url) }, { timeout: TIME_LIMIT_MS });
  } catch {
    throw new ToolError("Not shown: the page is too large or too deeply nested to turn into text.");
  }
}

function convert(html: string, url: URL): string {
  // The parser adds none of the tags that a page may leave out.
  const hasBody = /<body[\s>]/i.test(html);
  const bare = hasBody ? html : `<body>${html.replace(/<!doctype[^>]*>|<\/?(?:html|head)(?:\s[^>]*)?>/gi, "")}</body>`;
  const { document } = parseHTML(
    hasBody && /<html[\s>]/i.test(html) ? html : `<html>${bare.replace(/<!doctype[^>]*>/i, "")}</html>`,
  );
  const title = document.querySelector("title")?.textContent?.trim();
  for (const element of document.querySelectorAll(`title, ${NOT_CONTENT}`)) element.remove();
  const main = document.querySelector("main, [role=main]");
  const body = document.querySelector("body");
  const [whole, length] = [(main ?? body)?.innerHTML ?? "", body?.textContent?.replace(/\s+/g, "").length ?? 0];
  const article = main ? undefined : new Readability(document, { keepClasses: true }).parse();
  // Readability looks for prose, and may drop most of a reference page.
  const isMost = (article?.textContent?.replace(/\s+/g, "").length ?? 0) > length / 2;
  const markdown = converter(url).turndown((isMost && article?.content) || whole);
  return title && !/^# /m.test(markdown) ? `# ${title}\n\n${markdown}` : markdown;
}

function converter(base: URL): TurndownService {
  const service = new TurndownService({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  // The model copies names, in which a backslash would be wrong.
  service.escape = (text) => text;
  return service
    .addRule("link", {
      filter: "a",
      replacement(content, link) {
        const href = asElement(link).getAttribute("href") ?? "#";
        const target = !href.startsWith("#") && URL.canParse(href, base.href) ? new URL(href, base) : undefined;
        return target?.protocol.startsWith("http") && content.trim() ? `[${content.trim()}](${target.href})` : content;
      },
    })
    .addRule("image", { filter: "img", replacement: (_, image) => asElement(image).getAttribute("alt") ?? "" })
    .addRule("code", {
      filter: (node) => asElement(node).nodeName === "PRE" && asElement(node).firstChild?.nodeName !== "CODE",
      replacement: (_, block) => `\n\n${fenced((asElement(block).textContent ?? "").trimEnd())}\n\n`,
    })
    .addRule("cell", {
      filter: ["td", "th"],
      replacement: (content) =>
        ` ${content
          .trim()
          .replace(/\s*\n\s*/g, " ")
          .replaceAll("|", "\\|")} |`,
    })
    .addRule("row", {
      filter: "tr",
      replacement: (content, row) =>
        `\n|${content}${asElement(row).lastElementChild?.nodeName === "TH" ? `\n|${" --- |".repeat(asElement(row).children.length)}` : ""}\n`,
    })
    .addRule("rows", { filter: ["thead", "tbody", "tfoot"], replacement: (content) => content });
}

function asElement(node: object): PageElement {
  return node as PageElement;
}
