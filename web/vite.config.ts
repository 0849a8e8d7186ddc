import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const server = process.env.TAPESTRY_URL ?? "http://127.0.0.1:8080";

export default defineConfig({
  plugins: [react()],
  build: {
    // One bundle: a tab that outlives an upgrade of the server never asks for a chunk that is gone.
    chunkSizeWarningLimit: 1000,
    // The first with light-dark(). Its translation for older ones cannot follow Mantine's color-scheme.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
  },
  server: { proxy: { "/api": server, "/sign-in.json": server } },
});
