// oidc-provider with its own login and consent pages, which take any name and password.
// Arguments: the folder with node_modules, the port, and the public URL of /mcp.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [folder, port, resource] = process.argv.slice(2);
const main = createRequire(`${folder}/`).resolve("oidc-provider");
const { Provider, errors } = await import(pathToFileURL(main));
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  scopes: ["openid", "offline_access", "mcp"],
  clients: [
    {
      client_id: "pages",
      client_secret: "a secret: with+signs%",
      redirect_uris: [resource.replace(/mcp$/, "sign-in/callback")],
    },
  ],
  extraTokenClaims: (_, token) => ({ groups: [token.accountId === "lena" ? "Leads" : "Staff"] }),
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(_, wanted) {
        if (!wanted.startsWith("https://127.0.0.1:")) throw new errors.InvalidTarget();
        return { scope: "mcp", audience: wanted, accessTokenFormat: "jwt" };
      },
    },
  },
});
// Its pages would fetch a font from the internet.
provider.use(async (context, next) => {
  await next();
  context.set("Content-Security-Policy", "default-src 'unsafe-inline'");
});
provider.listen(Number(port), "127.0.0.1");
