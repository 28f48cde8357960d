import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "built/dist",
    // The Content-Security-Policy allows no data: URL.
    assetsInlineLimit: 0,
    // The reference and the explorer are large, and load only when someone opens them.
    chunkSizeWarningLimit: 2000,
    rolldownOptions: {
      input: ["index.html", "reference.html", "explorer.html"],
      // Libraries mark their modules for React's server components, which these pages do not use.
      onwarn(warning, warn) {
        if (warning.code !== "MODULE_LEVEL_DIRECTIVE") warn(warning);
      },
    },
  },
});
