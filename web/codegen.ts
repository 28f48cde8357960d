import type { CodegenConfig } from "@graphql-codegen/cli";

export default {
  schema: "../schema.graphqls",
  documents: ["src/**/*.{ts,tsx}", "!src/generated/**"],
  generates: {
    "src/generated/": {
      preset: "client",
      presetConfig: { fragmentMasking: false },
      config: {
        documentMode: "string",
        enumsAsTypes: true,
        useTypeImports: true,
        skipTypename: true,
        scalars: { Time: "string", IntOrPercent: "number | string", Map: "unknown" },
      },
    },
  },
} satisfies CodegenConfig;
