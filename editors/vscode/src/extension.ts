import { type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// By name and not by language, since other extensions give these files languages of their own.
const FILES = "**/*.{yaml,yml,json,template,tf,tofu,tfvars,tfstate,toml,js,mjs,cjs,jsx,ts,mts,cts,tsx,py,go,mod,java,vtl,arc,graphql,hcl,j2,jinja,jinja2}";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("dynalint")) {
        await deactivate();
        await start();
      }
    }),
  );
  await start();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.stop();
  }
  client = undefined;
}

async function start(): Promise<void> {
  const settings = workspace.getConfiguration("dynalint");
  const command = settings.get("path", "dynalint");
  client = new LanguageClient(
    "dynalint",
    { command, args: ["lsp"] },
    {
      documentSelector: [{ scheme: "file", pattern: FILES }],
      initializationOptions: { varFiles: settings.get("varFiles"), parameters: settings.get("parameters") },
    },
  );
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`${command} could not be started. Install dynalint, or set dynalint.path.`);
  }
}
