import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../api/static",
    emptyOutDir: true,
    // The page's policy allows no `data:` addresses.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 700,
    // Libraries mark themselves "use client", for a server that this app does not have.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    license: { fileName: "assets/licenses.md" },
  },
});
