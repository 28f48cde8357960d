import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";
import { defineConfig } from "eslint/config";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["built", "test-results", "src/generated"] },
  js.configs.recommended,
  // Prettier breaks neither comments nor strings.
  { plugins: { stylistic }, rules: { "stylistic/max-len": ["error", { code: 120 }] } },
  {
    files: ["**/*.ts", "**/*.tsx"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  { files: ["src/**"], extends: [hooks.configs.flat.recommended], rules: { "react-hooks/exhaustive-deps": "error" } },
);
