import "@mantine/core/styles.css";
import "./styles/theme.css";
import "./styles/shell.css";
import "./styles/content.css";
import "./styles/forms.css";
import "./styles/pictures.css";
import "./styles/charts.css";
import { MantineProvider } from "@mantine/core";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter } from "react-router";
import { AuthGate } from "./auth/AuthGate";
import { adoptLinkToken } from "./auth/tokenSignIn";
import { ErrorBoundary } from "./shell/ErrorBoundary";
import { Shell } from "./shell/Shell";
import { theme } from "./styles/theme";

void adoptLinkToken();
addEventListener("hashchange", adoptLinkToken);

// After Back, a browser may bring a page back as it was, with a session that has since begun or ended.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
});

const root = document.getElementById("root");
if (!root) throw new Error("the page has no #root");

createRoot(root).render(
  <StrictMode>
    {/* Mantine's variables and global classes are <style> elements, which the CSP refuses; theme.css stands in. */}
    <MantineProvider
      theme={theme}
      defaultColorScheme="auto"
      withCssVariables={false}
      withGlobalClasses={false}
    >
      {/* Search boxes are controlled by the URL, so it must change in step with the keyboard. */}
      <BrowserRouter useTransitions={false}>
        <ErrorBoundary>
          <AuthGate>
            <Shell />
          </AuthGate>
        </ErrorBoundary>
      </BrowserRouter>
    </MantineProvider>
  </StrictMode>,
);
