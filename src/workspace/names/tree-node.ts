import type { Node } from "web-tree-sitter";

/** A named node of a syntax tree. Unlike tree-sitter's own, it is cheap to walk and outlives the parse. */
export class TreeNode<Scope> {
  readonly children: TreeNode<Scope>[] = [];
  /** Where a name at this node is looked up. */
  scope!: Scope;
  /** The scope that this node opens for its children. */
  inner: Scope | undefined;

  constructor(
    readonly type: string,
    readonly start: number,
    readonly end: number,
    readonly source: string,
    readonly parent?: TreeNode<Scope>,
    readonly field?: string,
  ) {}

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  /** The first child that is no comment. */
  get first(): TreeNode<Scope> | undefined {
    return this.children.find(({ type }) => !type.endsWith("comment"));
  }

  child(field: string): TreeNode<Scope> | undefined {
    return this.children.find((child) => child.field === field);
  }

  all(field: string): TreeNode<Scope>[] {
    return this.children.filter((child) => child.field === field);
  }

  ofType(...types: string[]): TreeNode<Scope>[] {
    return this.children.filter(({ type }) => types.includes(type));
  }

  /** The nearest ancestor of one of these types. */
  within(...types: string[]): TreeNode<Scope> | undefined {
    let node = this.parent;
    while (node && !types.includes(node.type)) node = node.parent;
    return node;
  }

  /** The innermost node that holds an offset. */
  at(offset: number): TreeNode<Scope> {
    const holds = ({ start, end }: TreeNode<Scope>): boolean => start <= offset && offset < end;
    let node: TreeNode<Scope> = this;
    for (let next = node.children.find(holds); next; next = node.children.find(holds)) node = next;
    return node;
  }
}

/** Every named node, each before its children. */
export function copyTree<Scope>(root: Node, source: string): TreeNode<Scope>[] {
  const nodes = [new TreeNode<Scope>(root.type, 0, source.length, source)];
  const parents = [...nodes];
  const cursor = root.walk();
  for (let moved = cursor.gotoFirstChild(); moved; ) {
    const parent = parents.at(-1) as TreeNode<Scope>;
    if (cursor.nodeIsNamed) {
      const { nodeType, startIndex, endIndex, currentFieldName } = cursor;
      const node = new TreeNode<Scope>(nodeType, startIndex, endIndex, source, parent, currentFieldName ?? undefined);
      parent.children.push(node);
      nodes.push(node);
      if (cursor.gotoFirstChild()) {
        parents.push(node);
        continue;
      }
    }
    for (moved = cursor.gotoNextSibling(); !moved && cursor.gotoParent(); moved = cursor.gotoNextSibling())
      parents.pop();
  }
  cursor.delete();
  return nodes;
}
