import { createRoot } from "react-dom/client";
import { signInFromUrl } from "./api/session";
import { App } from "./App";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/progress.css";
import { applyTheme } from "./theme";
import { forgetStoredQueries } from "./tools/storage";

applyTheme();
forgetStoredQueries();
void signInFromUrl().then(() => createRoot(document.getElementById("root")!).render(<App />));
