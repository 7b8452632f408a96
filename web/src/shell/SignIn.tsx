import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useLocation } from "wouter";
import { get, queries, Refusal, request, signedOut } from "../lib/api";
import { t } from "../lib/i18n";
import { keepKey, KEY_HEADER } from "../lib/session";
import { Code } from "../ui/Code";
import { Button, Form, TextField } from "../ui/controls";
import { Loading, Notice } from "../ui/layout";

/** `given` is a link, its secret, or the owner's token. */
async function signIn(given: string) {
  const secret =
    given
      .trim()
      .split("#")
      .at(-1)!
      .replace(/[^!-~]/g, "") || "none";
  try {
    const headers = { Authorization: `Bearer ${secret}` };
    const answer = await request("session", { method: "POST", headers });
    keepKey(answer.headers.get(KEY_HEADER) ?? "");
  } catch (error) {
    if (!(error instanceof Refusal) || error.status !== 401) throw error;
    // A spent link does no harm in the browser that spent it.
    await get("session").catch(() => {
      throw new Error(t("That link has been used, or has expired. Run the command for a new one."));
    });
  }
}

export function SignIn() {
  const [location, navigate] = useLocation();
  const [given, setGiven] = useState(""),
    [byLink] = useState(location === "/signin" && window.location.hash !== "");
  const { mutate, error, isPending } = useMutation({
    mutationFn: signIn,
    onSuccess() {
      const next = new URLSearchParams(window.location.search).get("next");
      if (next?.startsWith("/temporal")) return window.location.replace(next);
      queries.clear();
      signedOut.set(false);
      if (location === "/signin") navigate("/", { replace: true });
    },
  });
  useEffect(() => {
    function takeLink() {
      const secret = window.location.hash;
      if (!secret.startsWith("#vg_")) return;
      history.replaceState(null, "", window.location.pathname + window.location.search);
      mutate(secret);
    }
    takeLink();
    addEventListener("hashchange", takeLink);
    return () => removeEventListener("hashchange", takeLink);
  }, [mutate]);
  if (byLink && !error && !given)
    return (
      <main className="sign-in">
        <Loading />
      </main>
    );
  return (
    <main className="sign-in">
      <Form onSubmit={() => mutate(given)}>
        <img src="/icons/mark.svg" alt="" />
        <h1>{t("Sign in to Vagus")}</h1>
        <p className="muted">
          {t(
            "Run this where Vagus runs. For a phone, open Devices in a browser that is signed in, and scan the code.",
          )}
        </p>
        <Code text="vagus open" title={t("Terminal")} />
        <TextField
          label={t("Or paste a sign-in link, or the owner's token")}
          type="password"
          required
          value={given}
          onChange={setGiven}
        />
        {error && <Notice tone="bad">{error.message}</Notice>}
        <Button type="submit" look="primary" busy={isPending}>
          {t("Sign in")}
        </Button>
      </Form>
    </main>
  );
}
