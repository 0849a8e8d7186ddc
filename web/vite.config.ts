import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const server = process.env.TAPESTRY_URL ?? "http://127.0.0.1:8080";

export default defineConfig({
  plugins: [react()],
  // One bundle: a tab that outlives an upgrade of the server never asks for a chunk that is gone.
  build: { chunkSizeWarningLimit: 1000 },
  server: { proxy: { "/api": server, "/sign-in.json": server } },
});
