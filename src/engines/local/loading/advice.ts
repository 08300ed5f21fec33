import type { LlamaModel } from "node-llama-cpp";

/** What would run this model faster on this machine, if anything is known to. */
export function adviceFor(model: LlamaModel, modelPath: string, contextSize: number): string | undefined {
  const { totalLayers } = model.fileInsights;
  const hasExperts = (model.fileInfo.architectureMetadata.expert_count ?? 0) > 1;
  if (!model.llama.gpu || !hasExperts || model.gpuLayers >= totalLayers) return undefined;
  return `Only ${model.gpuLayers} of ${totalLayers} layers are on the GPU. llama-server can put all there and keep just the experts on the CPU, which is usually faster. Start it, and pass --server localhost:8080: ${expertsCommand(modelPath, contextSize)}`;
}

export function expertsCommand(modelPath: string, contextSize: number): string {
  const quoted = process.platform === "win32" ? `"${modelPath}"` : `'${modelPath.replaceAll("'", "'\\''")}'`;
  return `llama-server --model ${quoted} --ctx-size ${contextSize} --n-gpu-layers 999 --cpu-moe --port 8080`;
}
