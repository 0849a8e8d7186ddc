import { gzipSync } from "node:zlib";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

const server = process.env.TAPESTRY_URL ?? "http://127.0.0.1:8080";

/** The server sends these copies to browsers, and so compresses nothing itself. */
const compressedCopies: Plugin = {
  name: "compressed-copies",
  generateBundle: {
    order: "post",
    handler(_options, bundle) {
      for (const [name, file] of Object.entries(bundle)) {
        if (!/\.(js|css)$/.test(name)) continue;
        const content = file.type === "chunk" ? file.code : file.source;
        const source = gzipSync(content, { level: 9 });
        this.emitFile({ type: "asset", fileName: `${name}.gz`, source });
      }
    },
  },
};

export default defineConfig({
  plugins: [react(), compressedCopies],
  build: {
    // The first with light-dark(). Its translation for older ones cannot follow Mantine's color-scheme.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
  },
  server: {
    proxy: { "/api": server, "/sign-in.json": server, "/oidc/token": server },
  },
});
