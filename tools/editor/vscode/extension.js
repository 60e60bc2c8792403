// @ts-check
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = async (context) => {
  const command = workspace.getConfiguration("gicombine").get("command", "gicombine");
  const client = new LanguageClient("gicombine", { command, args: ["lsp"] }, { documentSelector: ["gicombine"] });
  context.subscriptions.push(client);
  await client.start();
};
