import { useEffect } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { ApprovalsPage } from "../approvals/ApprovalsPage";
import { ChatPage, CurrentChat } from "../chat/ChatPage";
import { deliver } from "../chat/outbox";
import { DevicesPage } from "../devices/DevicesPage";
import { LaterPage } from "../later/LaterPage";
import { signedOut } from "../lib/api";
import { t } from "../lib/i18n";
import { approvals, connection, followBrain } from "../lib/live";
import { language } from "../lib/preferences";
import { useStore } from "../lib/store";
import { MindPage } from "../mind/MindPage";
import { SettingsPage } from "../settings/SettingsPage";
import { TasksPage } from "../tasks/TasksPage";
import { Boundary } from "../ui/Boundary";
import { Spinner } from "../ui/controls";
import { Notice } from "../ui/layout";
import { Toasts } from "../ui/Toasts";
import { Navigation, sections } from "./Navigation";
import { SignIn } from "./SignIn";

export function App() {
  const [location] = useLocation();
  const outside = useStore(signedOut) || location === "/signin";
  return (
    <div key={useStore(language)} className="app">
      {outside ? <SignIn /> : <Shell />}
      <Toasts />
    </div>
  );
}

function Shell() {
  const [location] = useLocation();
  const section = location.split("/")[1] || "chat";
  const asking = useStore(approvals).length,
    lost = useStore(connection) === "lost";
  useEffect(() => followBrain(), []);
  useEffect(() => void deliver(), []);
  useEffect(() => {
    const name = sections().find((each) => each.name === section)?.label ?? "";
    document.title = `${asking ? `(${asking}) ` : ""}${name} · Vagus`;
  }, [section, asking]);
  return (
    <>
      <a className="skip button" href="#main">
        {t("Skip to content")}
      </a>
      <Navigation section={section} />
      <main id="main" tabIndex={-1}>
        {lost && (
          <div className="offline">
            <Spinner />
            {t("Reconnecting. What you send meanwhile is kept.")}
          </div>
        )}
        <Boundary
          key={section}
          instead={(error) => (
            <Notice tone="bad">
              {t("This page met a fault. Reload it.")} {error.message}
            </Notice>
          )}
        >
          <Switch>
            <Route path="/">
              <CurrentChat />
            </Route>
            <Route path="/chat/:id">{({ id }) => <ChatPage key={id} id={id} />}</Route>
            <Route path="/tasks/:id?">
              {({ id }) => <TasksPage selected={id && decodeURIComponent(id)} />}
            </Route>
            <Route path="/approvals">
              <ApprovalsPage />
            </Route>
            <Route path="/later/:tab?">{({ tab }) => <LaterPage tab={tab} />}</Route>
            <Route path="/devices">
              <DevicesPage />
            </Route>
            <Route path="/mind/:tab?">{({ tab }) => <MindPage tab={tab} />}</Route>
            <Route path="/settings/:tab?">{({ tab }) => <SettingsPage tab={tab} />}</Route>
            <Redirect to="/" replace />
          </Switch>
        </Boundary>
      </main>
      <div className="unseen" role="status">
        {asking > 0 && t("Waiting for your approval: {count}", { count: asking })}
      </div>
    </>
  );
}
