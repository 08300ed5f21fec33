import { client, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

export const choose = (optionId) => () => ({ outcome: { outcome: "selected", optionId } });

/** The official SDK's client, which keeps what an editor would show. */
export async function connectEditor(stream, { permit = choose("allow_once"), capabilities = {} } = {}) {
  const [updates, questions] = [[], []];
  const connection = client()
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      questions.push(params);
      return permit(params);
    })
    .connect(stream);
  const request = (method, params) => connection.agent.request(method, params);
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    connection,
    request,
    updates,
    questions,
    of,
    hello: await request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: capabilities }),
    text: (author = "agent_message") =>
      of(`${author}_chunk`)
        .map(({ content }) => content.text)
        .join(""),
    /** Each call as its updates have left it. */
    calls: () =>
      of("tool_call").map(({ toolCallId }) =>
        Object.assign({}, ...updates.filter((update) => update.toolCallId === toolCallId)),
      ),
    async open(cwd, mcpServers = []) {
      const session = await request("session/new", { cwd, mcpServers });
      const { sessionId } = session;
      const asBlock = (block) => (typeof block === "string" ? { type: "text", text: block } : block);
      return {
        ...session,
        prompt: (...blocks) => request("session/prompt", { sessionId, prompt: blocks.map(asBlock) }),
        cancel: () => connection.agent.notify("session/cancel", { sessionId }),
      };
    },
  };
}
