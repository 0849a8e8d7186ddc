import { useEffect, useRef } from "react";
import { useNavigate } from "react-router";
import { messageOf } from "../api/problem";
import { Loading } from "../ui/states";
import { finishSignIn } from "./oidc";
import { SignInLayout } from "./SignInLayout";
import { beginSession, session, signInProblem } from "./session";

/** Gives the path to go on to. No failure ends a session that the tab has. */
async function takeAnswer(): Promise<string> {
  try {
    const finished = await finishSignIn(new URL(location.href));
    if (finished) {
      beginSession(finished.tokens);
      return finished.returnTo;
    }
    if (!session.get().tokens) {
      signInProblem.set(
        "this sign-in was not started in this tab; start again",
      );
    }
  } catch (error) {
    signInProblem.set(messageOf(error));
  }
  return "/";
}

/** Where the issuer sends the person back to. */
export default function OidcCallback() {
  const navigate = useNavigate();
  const started = useRef(false);
  useEffect(() => {
    if (started.current) return;
    started.current = true;
    void takeAnswer().then((path) => navigate(path, { replace: true }));
  }, [navigate]);

  return (
    <SignInLayout title="Signing in">
      <Loading rows={2} />
    </SignInLayout>
  );
}
